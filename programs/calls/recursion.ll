; Recursion: deep, nested, mutual, and in tail position.

; Work remains after each call, so every level keeps a frame.
define i32 @descend(i32 %depth) {
entry:
  %bottom = icmp eq i32 %depth, 0
  br i1 %bottom, label %done, label %deeper
deeper:
  %less = sub i32 %depth, 1
  %below = call i32 @descend(i32 %less)
  %tripled = mul i32 %below, 3
  %mixed = xor i32 %tripled, %depth
  ret i32 %mixed
done:
  ret i32 1
}

define i16 @ackermann(i16 %m, i16 %n) {
entry:
  %m.zero = icmp eq i16 %m, 0
  br i1 %m.zero, label %successor, label %recur
successor:
  %next = add i16 %n, 1
  ret i16 %next
recur:
  %m.less = sub i16 %m, 1
  %n.zero = icmp eq i16 %n, 0
  br i1 %n.zero, label %outer, label %inner
inner:
  %n.less = sub i16 %n, 1
  %nested = call i16 @ackermann(i16 %m, i16 %n.less)
  br label %outer
outer:
  %second = phi i16 [1, %recur], [%nested, %inner]
  %result = call i16 @ackermann(i16 %m.less, i16 %second)
  ret i16 %result
}

define internal fastcc i32 @fibonacci_inner(i8 %n) {
entry:
  %small = icmp ult i8 %n, 2
  br i1 %small, label %leaf, label %split
leaf:
  %value = zext i8 %n to i32
  ret i32 %value
split:
  %one = sub i8 %n, 1
  %two = sub i8 %n, 2
  %a = call fastcc i32 @fibonacci_inner(i8 %one)
  %b = call fastcc i32 @fibonacci_inner(i8 %two)
  %sum = add i32 %a, %b
  ret i32 %sum
}

define i32 @fibonacci(i8 %n) {
  %value = call fastcc i32 @fibonacci_inner(i8 %n)
  ret i32 %value
}
