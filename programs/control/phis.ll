; The shapes of control flow that break a careless translation out of SSA form.

; The phis read each other, so they must be copied in parallel.
define i32 @gcd(i32 %a, i32 %b) {
entry:
  br label %test
test:
  %x = phi i32 [%a, %entry], [%y, %step]
  %y = phi i32 [%b, %entry], [%rest, %step]
  %end = icmp eq i32 %y, 0
  br i1 %end, label %done, label %step
step:
  %rest = urem i32 %x, %y
  br label %test
done:
  ret i32 %x
}

; The phi is used after the loop, when its next value already exists.
define i16 @last_power_below(i16 %limit) {
entry:
  br label %grow
grow:
  %power = phi i16 [1, %entry], [%next, %grow]
  %next = mul i16 %power, 3
  %more = icmp ult i16 %next, %limit
  br i1 %more, label %grow, label %done
done:
  ret i16 %power
}

; A loop with two entries.
define i16 @irreducible(i16 %n, i1 zeroext %skip) {
entry:
  br i1 %skip, label %second, label %first
first:
  %n1 = phi i16 [%n, %entry], [%less, %second]
  %sum1 = phi i16 [0, %entry], [%doubled, %second]
  %added = add i16 %sum1, %n1
  br label %second
second:
  %n2 = phi i16 [%n, %entry], [%n1, %first]
  %sum2 = phi i16 [1, %entry], [%added, %first]
  %doubled = shl i16 %sum2, 1
  %less = sub i16 %n2, 1
  %more = icmp ne i16 %less, 0
  br i1 %more, label %first, label %done
done:
  ret i16 %doubled
}

; One condition is needed in three places, with arithmetic that changes the flags between them.
define i32 @reuse_condition(i32 %a, i32 %b) {
entry:
  %less = icmp slt i32 %a, %b
  %sum = add i32 %a, %b
  %least = select i1 %less, i32 %a, i32 %b
  %rest = sub i32 %sum, %least
  %sign = sext i1 %less to i32
  %marked = xor i32 %rest, %sign
  br i1 %less, label %shift, label %done
shift:
  %shifted = shl i32 %marked, 4
  br label %done
done:
  %result = phi i32 [%marked, %entry], [%shifted, %shift]
  ret i32 %result
}
