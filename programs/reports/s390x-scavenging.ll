; The frame is under 4 KiB, but a negative index makes the displacements of its 128-bit stores larger than that. VST
; has only a 12-bit form, so each needs a scratch register that the frame's size did not predict.

target triple = "s390x-unknown-linux-gnu"

declare void @inspect(ptr)

define void @fill_columns(ptr %source) {
entry:
  %table = alloca [3600 x i8], align 8
  %value = load i128, ptr %source, align 8
  br label %row
row:
  %index = phi i64 [-3600, %entry], [%next, %row]
  %base = getelementptr i8, ptr %table, i64 %index
  %column0 = getelementptr i8, ptr %base, i64 3600
  store i128 %value, ptr %column0, align 8
  %column1 = getelementptr i8, ptr %base, i64 3920
  store i128 %value, ptr %column1, align 8
  %column2 = getelementptr i8, ptr %base, i64 4240
  store i128 %value, ptr %column2, align 8
  %column3 = getelementptr i8, ptr %base, i64 4560
  store i128 %value, ptr %column3, align 8
  %next = add nsw i64 %index, 1200
  %end = icmp eq i64 %next, 0
  br i1 %end, label %done, label %row
done:
  call void @inspect(ptr %table)
  ret void
}
