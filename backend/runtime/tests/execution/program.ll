; The words in capitals stand for the target's C types.
@first = constant [6 x i8] c"first\00"
@last = constant [5 x i8] c"last\00"
@text = constant [4 x i8] c"abc\00"
@format = constant [32 x i8] c"%d|%#6x|%llu|%-5.2s|%.2f|%.3e|%\00"
@rest = constant [9 x i8] c"%sg\0A%%d\0A\00"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @construct, ptr null }]

declare INT @puts(ptr)
declare INT @atexit(ptr)
declare INT @printf(ptr, ...)
declare INT @sprintf(ptr, ptr, ...)
declare ptr @malloc(SIZE)
declare void @free(ptr)

define internal void @construct() {
  call INT @puts(ptr @first)
  ret void
}

define internal void @finish() {
  call INT @puts(ptr @last)
  ret void
}

define INT @main() {
  call INT @atexit(ptr @finish)
  ; Two freed neighbours merge, and so hold a block that neither could.
  %a = call ptr @malloc(SIZE 30)
  %b = call ptr @malloc(SIZE 30)
  call ptr @malloc(SIZE 1)
  call void @free(ptr %a)
  call void @free(ptr %b)
  %joined = call ptr @malloc(SIZE 50)
  %same = icmp eq ptr %joined, %a
  %reused = zext i1 %same to INT
  call INT (ptr, ptr, ...) @sprintf(ptr %joined, ptr @rest, ptr @format)
  call INT (ptr, ...) @printf(ptr %joined, INT -42, INT 255, i64 12345678901, ptr @text, DOUBLE 2.5, DOUBLE 1.0e10, DOUBLE 0.0009765625, INT %reused)
  ret INT 0
}
