; Statepoints with more deoptimisation values than there are registers. Each must stay where the stack map says across
; the call, and is still needed afterwards.

declare void @poll()

define double @sum_after_safepoint(ptr %in, ptr addrspace(1) %object) gc "statepoint-example" {
  %at0 = getelementptr double, ptr %in, i32 0
  %v0 = load volatile double, ptr %at0
  %at1 = getelementptr double, ptr %in, i32 1
  %v1 = load volatile double, ptr %at1
  %at2 = getelementptr double, ptr %in, i32 2
  %v2 = load volatile double, ptr %at2
  %at3 = getelementptr double, ptr %in, i32 3
  %v3 = load volatile double, ptr %at3
  %at4 = getelementptr double, ptr %in, i32 4
  %v4 = load volatile double, ptr %at4
  %at5 = getelementptr double, ptr %in, i32 5
  %v5 = load volatile double, ptr %at5
  %at6 = getelementptr double, ptr %in, i32 6
  %v6 = load volatile double, ptr %at6
  %at7 = getelementptr double, ptr %in, i32 7
  %v7 = load volatile double, ptr %at7
  %at8 = getelementptr double, ptr %in, i32 8
  %v8 = load volatile double, ptr %at8
  %at9 = getelementptr double, ptr %in, i32 9
  %v9 = load volatile double, ptr %at9
  %at10 = getelementptr double, ptr %in, i32 10
  %v10 = load volatile double, ptr %at10
  %at11 = getelementptr double, ptr %in, i32 11
  %v11 = load volatile double, ptr %at11
  %at12 = getelementptr double, ptr %in, i32 12
  %v12 = load volatile double, ptr %at12
  %at13 = getelementptr double, ptr %in, i32 13
  %v13 = load volatile double, ptr %at13
  %at14 = getelementptr double, ptr %in, i32 14
  %v14 = load volatile double, ptr %at14
  %at15 = getelementptr double, ptr %in, i32 15
  %v15 = load volatile double, ptr %at15
  %at16 = getelementptr double, ptr %in, i32 16
  %v16 = load volatile double, ptr %at16
  %at17 = getelementptr double, ptr %in, i32 17
  %v17 = load volatile double, ptr %at17
  %at18 = getelementptr double, ptr %in, i32 18
  %v18 = load volatile double, ptr %at18
  %at19 = getelementptr double, ptr %in, i32 19
  %v19 = load volatile double, ptr %at19
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(
      i64 1, i32 0, ptr elementtype(void ()) @poll, i32 0, i32 0, i32 0, i32 0)
      ["deopt"(i32 7, ptr null,
               double %v0, double %v1, double %v2, double %v3, double %v4,
               double %v5, double %v6, double %v7, double %v8, double %v9,
               double %v10, double %v11, double %v12, double %v13, double %v14,
               double %v15, double %v16, double %v17, double %v18, double %v19),
       "gc-live"(ptr addrspace(1) %object)]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  %sum1 = fadd double %v0, %v1
  %sum2 = fadd double %sum1, %v2
  %sum3 = fadd double %sum2, %v3
  %sum4 = fadd double %sum3, %v4
  %sum5 = fadd double %sum4, %v5
  %sum6 = fadd double %sum5, %v6
  %sum7 = fadd double %sum6, %v7
  %sum8 = fadd double %sum7, %v8
  %sum9 = fadd double %sum8, %v9
  %sum10 = fadd double %sum9, %v10
  %sum11 = fadd double %sum10, %v11
  %sum12 = fadd double %sum11, %v12
  %sum13 = fadd double %sum12, %v13
  %sum14 = fadd double %sum13, %v14
  %sum15 = fadd double %sum14, %v15
  %sum16 = fadd double %sum15, %v16
  %sum17 = fadd double %sum16, %v17
  %sum18 = fadd double %sum17, %v18
  %sum19 = fadd double %sum18, %v19
  store double %sum19, ptr addrspace(1) %moved
  ret double %sum19
}

declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
