; All fourteen predicates, stored as bytes: oeq, one, olt, ole, ogt, oge, ord, ueq, une, ult, ule, ugt, uge, uno.

define void @compare32(ptr %out, float %a, float %b) {
  %is.oeq = fcmp oeq float %a, %b
  %oeq = zext i1 %is.oeq to i8
  %is.one = fcmp one float %a, %b
  %one = zext i1 %is.one to i8
  %is.olt = fcmp olt float %a, %b
  %olt = zext i1 %is.olt to i8
  %is.ole = fcmp ole float %a, %b
  %ole = zext i1 %is.ole to i8
  %is.ogt = fcmp ogt float %a, %b
  %ogt = zext i1 %is.ogt to i8
  %is.oge = fcmp oge float %a, %b
  %oge = zext i1 %is.oge to i8
  %is.ord = fcmp ord float %a, %b
  %ord = zext i1 %is.ord to i8
  %is.ueq = fcmp ueq float %a, %b
  %ueq = zext i1 %is.ueq to i8
  %is.une = fcmp une float %a, %b
  %une = zext i1 %is.une to i8
  %is.ult = fcmp ult float %a, %b
  %ult = zext i1 %is.ult to i8
  %is.ule = fcmp ule float %a, %b
  %ule = zext i1 %is.ule to i8
  %is.ugt = fcmp ugt float %a, %b
  %ugt = zext i1 %is.ugt to i8
  %is.uge = fcmp uge float %a, %b
  %uge = zext i1 %is.uge to i8
  %is.uno = fcmp uno float %a, %b
  %uno = zext i1 %is.uno to i8
  store i8 %oeq, ptr %out
  %at.one = getelementptr i8, ptr %out, i16 1
  store i8 %one, ptr %at.one
  %at.olt = getelementptr i8, ptr %out, i16 2
  store i8 %olt, ptr %at.olt
  %at.ole = getelementptr i8, ptr %out, i16 3
  store i8 %ole, ptr %at.ole
  %at.ogt = getelementptr i8, ptr %out, i16 4
  store i8 %ogt, ptr %at.ogt
  %at.oge = getelementptr i8, ptr %out, i16 5
  store i8 %oge, ptr %at.oge
  %at.ord = getelementptr i8, ptr %out, i16 6
  store i8 %ord, ptr %at.ord
  %at.ueq = getelementptr i8, ptr %out, i16 7
  store i8 %ueq, ptr %at.ueq
  %at.une = getelementptr i8, ptr %out, i16 8
  store i8 %une, ptr %at.une
  %at.ult = getelementptr i8, ptr %out, i16 9
  store i8 %ult, ptr %at.ult
  %at.ule = getelementptr i8, ptr %out, i16 10
  store i8 %ule, ptr %at.ule
  %at.ugt = getelementptr i8, ptr %out, i16 11
  store i8 %ugt, ptr %at.ugt
  %at.uge = getelementptr i8, ptr %out, i16 12
  store i8 %uge, ptr %at.uge
  %at.uno = getelementptr i8, ptr %out, i16 13
  store i8 %uno, ptr %at.uno
  ret void
}

define void @compare64(ptr %out, double %a, double %b) {
  %is.oeq = fcmp oeq double %a, %b
  %oeq = zext i1 %is.oeq to i8
  %is.one = fcmp one double %a, %b
  %one = zext i1 %is.one to i8
  %is.olt = fcmp olt double %a, %b
  %olt = zext i1 %is.olt to i8
  %is.ole = fcmp ole double %a, %b
  %ole = zext i1 %is.ole to i8
  %is.ogt = fcmp ogt double %a, %b
  %ogt = zext i1 %is.ogt to i8
  %is.oge = fcmp oge double %a, %b
  %oge = zext i1 %is.oge to i8
  %is.ord = fcmp ord double %a, %b
  %ord = zext i1 %is.ord to i8
  %is.ueq = fcmp ueq double %a, %b
  %ueq = zext i1 %is.ueq to i8
  %is.une = fcmp une double %a, %b
  %une = zext i1 %is.une to i8
  %is.ult = fcmp ult double %a, %b
  %ult = zext i1 %is.ult to i8
  %is.ule = fcmp ule double %a, %b
  %ule = zext i1 %is.ule to i8
  %is.ugt = fcmp ugt double %a, %b
  %ugt = zext i1 %is.ugt to i8
  %is.uge = fcmp uge double %a, %b
  %uge = zext i1 %is.uge to i8
  %is.uno = fcmp uno double %a, %b
  %uno = zext i1 %is.uno to i8
  store i8 %oeq, ptr %out
  %at.one = getelementptr i8, ptr %out, i16 1
  store i8 %one, ptr %at.one
  %at.olt = getelementptr i8, ptr %out, i16 2
  store i8 %olt, ptr %at.olt
  %at.ole = getelementptr i8, ptr %out, i16 3
  store i8 %ole, ptr %at.ole
  %at.ogt = getelementptr i8, ptr %out, i16 4
  store i8 %ogt, ptr %at.ogt
  %at.oge = getelementptr i8, ptr %out, i16 5
  store i8 %oge, ptr %at.oge
  %at.ord = getelementptr i8, ptr %out, i16 6
  store i8 %ord, ptr %at.ord
  %at.ueq = getelementptr i8, ptr %out, i16 7
  store i8 %ueq, ptr %at.ueq
  %at.une = getelementptr i8, ptr %out, i16 8
  store i8 %une, ptr %at.une
  %at.ult = getelementptr i8, ptr %out, i16 9
  store i8 %ult, ptr %at.ult
  %at.ule = getelementptr i8, ptr %out, i16 10
  store i8 %ule, ptr %at.ule
  %at.ugt = getelementptr i8, ptr %out, i16 11
  store i8 %ugt, ptr %at.ugt
  %at.uge = getelementptr i8, ptr %out, i16 12
  store i8 %uge, ptr %at.uge
  %at.uno = getelementptr i8, ptr %out, i16 13
  store i8 %uno, ptr %at.uno
  ret void
}
