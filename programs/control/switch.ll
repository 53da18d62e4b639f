; Switches that suit a jump table, a search, and a comparison of several limbs. The default leaves 999.

@chosen = global i16 999

define i16 @dense(i16 %key) {
entry:
  switch i16 %key, label %done [
    i16 10, label %case0
    i16 11, label %case1
    i16 12, label %case2
    i16 13, label %case3
    i16 14, label %case4
    i16 15, label %case5
    i16 16, label %case6
    i16 18, label %case7
    i16 19, label %case8
    i16 20, label %case9
    i16 21, label %case10
    i16 22, label %case11
    i16 23, label %case12
    i16 24, label %case13
    i16 25, label %case14
  ]
case0:
  store volatile i16 703, ptr @chosen
  br label %done
case1:
  store volatile i16 850, ptr @chosen
  br label %done
case2:
  store volatile i16 1011, ptr @chosen
  br label %done
case3:
  store volatile i16 1186, ptr @chosen
  br label %done
case4:
  store volatile i16 1375, ptr @chosen
  br label %done
case5:
  store volatile i16 1578, ptr @chosen
  br label %done
case6:
  store volatile i16 1795, ptr @chosen
  br label %done
case7:
  store volatile i16 2271, ptr @chosen
  br label %done
case8:
  store volatile i16 2530, ptr @chosen
  br label %done
case9:
  store volatile i16 2803, ptr @chosen
  br label %done
case10:
  store volatile i16 3090, ptr @chosen
  br label %done
case11:
  store volatile i16 3391, ptr @chosen
  br label %done
case12:
  store volatile i16 3706, ptr @chosen
  br label %done
case13:
  store volatile i16 4035, ptr @chosen
  br label %done
case14:
  store volatile i16 4378, ptr @chosen
  br label %done
done:
  %result = load volatile i16, ptr @chosen
  ret i16 %result
}

define i16 @sparse(i32 %key) {
entry:
  switch i32 %key, label %done [
    i32 -2147483648, label %case0
    i32 -70000, label %case1
    i32 -1, label %case2
    i32 0, label %case3
    i32 255, label %case4
    i32 256, label %case5
    i32 65536, label %case6
    i32 2147483647, label %case7
  ]
case0:
  store volatile i16 1, ptr @chosen
  br label %done
case1:
  store volatile i16 2, ptr @chosen
  br label %done
case2:
  store volatile i16 3, ptr @chosen
  br label %done
case3:
  store volatile i16 4, ptr @chosen
  br label %done
case4:
  store volatile i16 5, ptr @chosen
  br label %done
case5:
  store volatile i16 6, ptr @chosen
  br label %done
case6:
  store volatile i16 7, ptr @chosen
  br label %done
case7:
  store volatile i16 8, ptr @chosen
  br label %done
done:
  %result = load volatile i16, ptr @chosen
  ret i16 %result
}

define i16 @wide(i64 %key) {
entry:
  switch i64 %key, label %done [
    i64 1, label %case0
    i64 2, label %case1
    i64 3, label %case2
    i64 4, label %case3
    i64 5, label %case4
    i64 4294967296, label %case5
    i64 4294967297, label %case6
  ]
case0:
  store volatile i16 1, ptr @chosen
  br label %done
case1:
  store volatile i16 2, ptr @chosen
  br label %done
case2:
  store volatile i16 3, ptr @chosen
  br label %done
case3:
  store volatile i16 4, ptr @chosen
  br label %done
case4:
  store volatile i16 5, ptr @chosen
  br label %done
case5:
  store volatile i16 6, ptr @chosen
  br label %done
case6:
  store volatile i16 7, ptr @chosen
  br label %done
done:
  %result = load volatile i16, ptr @chosen
  ret i16 %result
}
