; Bytes that are put together or taken apart, which a wide access can do at once in either byte order.

define i32 @load_big(ptr %p) {
  %at0 = getelementptr i8, ptr %p, i32 0
  %byte0 = load i8, ptr %at0
  %wide0 = zext i8 %byte0 to i32
  %part0 = shl i32 %wide0, 24
  %sum0 = or i32 %part0, 0
  %at1 = getelementptr i8, ptr %p, i32 1
  %byte1 = load i8, ptr %at1
  %wide1 = zext i8 %byte1 to i32
  %part1 = shl i32 %wide1, 16
  %sum1 = or i32 %part1, %sum0
  %at2 = getelementptr i8, ptr %p, i32 2
  %byte2 = load i8, ptr %at2
  %wide2 = zext i8 %byte2 to i32
  %part2 = shl i32 %wide2, 8
  %sum2 = or i32 %part2, %sum1
  %at3 = getelementptr i8, ptr %p, i32 3
  %byte3 = load i8, ptr %at3
  %wide3 = zext i8 %byte3 to i32
  %part3 = shl i32 %wide3, 0
  %sum3 = or i32 %part3, %sum2
  ret i32 %sum3
}

define i32 @load_little(ptr %p) {
  %at0 = getelementptr i8, ptr %p, i32 0
  %byte0 = load i8, ptr %at0
  %wide0 = zext i8 %byte0 to i32
  %part0 = shl i32 %wide0, 0
  %sum0 = or i32 %part0, 0
  %at1 = getelementptr i8, ptr %p, i32 1
  %byte1 = load i8, ptr %at1
  %wide1 = zext i8 %byte1 to i32
  %part1 = shl i32 %wide1, 8
  %sum1 = or i32 %part1, %sum0
  %at2 = getelementptr i8, ptr %p, i32 2
  %byte2 = load i8, ptr %at2
  %wide2 = zext i8 %byte2 to i32
  %part2 = shl i32 %wide2, 16
  %sum2 = or i32 %part2, %sum1
  %at3 = getelementptr i8, ptr %p, i32 3
  %byte3 = load i8, ptr %at3
  %wide3 = zext i8 %byte3 to i32
  %part3 = shl i32 %wide3, 24
  %sum3 = or i32 %part3, %sum2
  ret i32 %sum3
}

define i64 @load_big_raised(ptr %p) {
  %at0 = getelementptr i8, ptr %p, i32 0
  %byte0 = load i8, ptr %at0
  %wide0 = zext i8 %byte0 to i64
  %part0 = shl i64 %wide0, 40
  %sum0 = or i64 %part0, 0
  %at1 = getelementptr i8, ptr %p, i32 1
  %byte1 = load i8, ptr %at1
  %wide1 = zext i8 %byte1 to i64
  %part1 = shl i64 %wide1, 32
  %sum1 = or i64 %part1, %sum0
  ret i64 %sum1
}

; The second byte changes between the loads.
define i16 @load_around_a_store(ptr %p) {
  %at0 = getelementptr i8, ptr %p, i32 0
  %byte0 = load i8, ptr %at0
  %wide0 = zext i8 %byte0 to i16
  %part0 = shl i16 %wide0, 0
  %sum0 = or i16 %part0, 0
  %second = getelementptr i8, ptr %p, i32 1
  store i8 -1, ptr %second
  %at1 = getelementptr i8, ptr %p, i32 1
  %byte1 = load i8, ptr %at1
  %wide1 = zext i8 %byte1 to i16
  %part1 = shl i16 %wide1, 8
  %sum1 = or i16 %part1, %sum0
  ret i16 %sum1
}

define void @store_big(ptr %p, i32 %x) {
  %at0 = getelementptr i8, ptr %p, i32 0
  %part0 = lshr i32 %x, 24
  %byte0 = trunc i32 %part0 to i8
  store i8 %byte0, ptr %at0
  %at1 = getelementptr i8, ptr %p, i32 1
  %part1 = lshr i32 %x, 16
  %byte1 = trunc i32 %part1 to i8
  store i8 %byte1, ptr %at1
  %at2 = getelementptr i8, ptr %p, i32 2
  %part2 = lshr i32 %x, 8
  %byte2 = trunc i32 %part2 to i8
  store i8 %byte2, ptr %at2
  %at3 = getelementptr i8, ptr %p, i32 3
  %part3 = lshr i32 %x, 0
  %byte3 = trunc i32 %part3 to i8
  store i8 %byte3, ptr %at3
  ret void
}

define void @store_little_middle(ptr %p, i64 %x) {
  %at0 = getelementptr i8, ptr %p, i32 0
  %part0 = lshr i64 %x, 24
  %byte0 = trunc i64 %part0 to i8
  store i8 %byte0, ptr %at0
  %at1 = getelementptr i8, ptr %p, i32 1
  %part1 = lshr i64 %x, 32
  %byte1 = trunc i64 %part1 to i8
  store i8 %byte1, ptr %at1
  ret void
}

; The `or` sets a bit that only the mask has cleared. Once it is part of an address, the mask matters to that bit too.
define i8 @odd_element(ptr %p, i64 %index) {
  %even = and i64 %index, -2
  %scaled = shl i64 %even, 1
  %odd = or i64 %scaled, 2
  %at = getelementptr i8, ptr %p, i64 %odd
  %element = load i8, ptr %at
  ret i8 %element
}
