; Structures as arguments and results.

%box = type {i16, i16, i16, i16, i16, i16}

define void @make(ptr sret(%box) %out, i16 %first) noinline {
  %last = add i16 %first, 5
  %start = insertvalue %box zeroinitializer, i16 %first, 0
  %whole = insertvalue %box %start, i16 %last, 5
  store %box %whole, ptr %out
  ret void
}

define i16 @make_and_read(i16 %first) {
  %box = alloca %box
  call void @make(ptr sret(%box) %box, i16 %first)
  %whole = load %box, ptr %box
  %last = extractvalue %box %whole, 5
  ret i16 %last
}

define {i8, i32} @split(i32 %x) noinline {
  %low = trunc i32 %x to i8
  %rest = lshr i32 %x, 8
  %first = insertvalue {i8, i32} poison, i8 %low, 0
  %both = insertvalue {i8, i32} %first, i32 %rest, 1
  ret {i8, i32} %both
}

define i32 @split_and_add(i32 %x) {
  %both = call {i8, i32} @split(i32 %x)
  %low = extractvalue {i8, i32} %both, 0
  %rest = extractvalue {i8, i32} %both, 1
  %wide = zext i8 %low to i32
  %sum = add i32 %wide, %rest
  ret i32 %sum
}

; Too large for any target's result registers, so it goes through memory that the IR does not show.
define [6 x i64] @ends(i64 %first, i64 %last) noinline {
  %start = insertvalue [6 x i64] zeroinitializer, i64 %first, 0
  %whole = insertvalue [6 x i64] %start, i64 %last, 5
  ret [6 x i64] %whole
}

define i64 @span(i64 %first, i64 %last) {
  %whole = call [6 x i64] @ends(i64 %first, i64 %last)
  %a = extractvalue [6 x i64] %whole, 0
  %b = extractvalue [6 x i64] %whole, 5
  %span = sub i64 %b, %a
  ret i64 %span
}

define i32 @area({i16, i16} %size) noinline {
  %width = extractvalue {i16, i16} %size, 0
  %height = extractvalue {i16, i16} %size, 1
  %w = zext i16 %width to i32
  %h = zext i16 %height to i32
  %area = mul i32 %w, %h
  ret i32 %area
}

define i32 @area_by_300(i16 %width) {
  %size = insertvalue {i16, i16} {i16 0, i16 300}, i16 %width, 0
  %area = call i32 @area({i16, i16} %size)
  ret i32 %area
}
