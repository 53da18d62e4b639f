; Frames of several pages, fixed and dynamic, that must touch each page as they grow.

declare void @inspect(ptr)

define i32 @fixed(i32 %x) "probe-stack"="inline-asm" {
  %area = alloca [20000 x i8]
  store i32 %x, ptr %area
  call void @inspect(ptr %area)
  %kept = load i32, ptr %area
  ret i32 %kept
}

define i32 @dynamic(i32 %x, i32 %size) "probe-stack"="inline-asm" {
  %area = alloca i8, i32 %size, align 4
  %last = sub i32 %size, 4
  %end = getelementptr i8, ptr %area, i32 %last
  store i32 1, ptr %area
  store i32 %x, ptr %end
  call void @inspect(ptr %area)
  %kept = load i32, ptr %end
  ret i32 %kept
}
