; Initialisers with pointers, padding and constant expressions; aliases; weak symbols; indexing.

%node = type {i8, i32, ptr}

@third = internal constant %node {i8 3, i32 70000, ptr null}
@second = global %node {i8 2, i32 -500, ptr @third}
@first = global %node {i8 1, i32 9, ptr @second}
@head = alias %node, ptr @first

@text = private constant [6 x i8] c"spill\00"
@suffix = global ptr getelementptr (i8, ptr @text, i16 2)
@grid = constant [3 x [5 x i16]] [
  [5 x i16] [i16 0, i16 1, i16 2, i16 3, i16 4],
  [5 x i16] zeroinitializer,
  [5 x i16] [i16 20, i16 21, i16 22, i16 23, i16 24]
]
@counter = common global i32 0
@optional = extern_weak global i8

define i32 @weighted_sum() {
entry:
  br label %visit
visit:
  %node = phi ptr [@head, %entry], [%next, %visit]
  %total = phi i32 [0, %entry], [%sum, %visit]
  %fields = load %node, ptr %node
  %weight = extractvalue %node %fields, 0
  %value = extractvalue %node %fields, 1
  %next = extractvalue %node %fields, 2
  %wide = zext i8 %weight to i32
  %product = mul i32 %wide, %value
  %sum = add i32 %total, %product
  %end = icmp eq ptr %next, null
  br i1 %end, label %done, label %visit
done:
  ret i32 %sum
}

define i8 @letter(i8 %index) {
  %start = load ptr, ptr @suffix
  %at = getelementptr i8, ptr %start, i8 %index
  %letter = load i8, ptr %at
  ret i8 %letter
}

define i16 @cell(i8 %row, i32 %column) {
  %at = getelementptr [3 x [5 x i16]], ptr @grid, i16 0, i8 %row, i32 %column
  %cell = load i16, ptr %at
  ret i16 %cell
}

define i32 @count(i32 %step) {
  %old = load i32, ptr @counter
  %new = add i32 %old, %step
  store i32 %new, ptr @counter
  ret i32 %old
}

define i1 @has_optional() {
  %present = icmp ne ptr @optional, null
  ret i1 %present
}
