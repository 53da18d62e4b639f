; Every construct that the model keeps, as LLVM 22 spells it.
source_filename = "modern.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
module asm ".globl marker"

%outer = type { i8, %inner, [2 x %inner] }
%inner = type <{ i16, ptr }>
%hidden = type opaque
$group = comdat any

@0 = private unnamed_addr constant [4 x i8] c"a\\\0A\00", align 1
@"with space" = weak_odr hidden global %outer { i8 -1, %inner <{ i16 7, ptr @0 }>, [2 x %inner] zeroinitializer }, section ".mine", comdat($group)
@unknown = external global %hidden
@local = internal thread_local(initialexec) global i256 -3
@flash = addrspace(1) constant <2 x half> <half 1.5, half 0xH7C00>
@floats = global { float, double, x86_fp80, fp128, bfloat } { float 0x3FB99999A0000000, double -2.5e-3, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000014000000000000000, bfloat 0xR3F80 }
@distance = global i32 trunc (i64 sub (i64 ptrtoint (ptr @0 to i64), i64 ptrtoint (ptr getelementptr inbounds nuw (i8, ptr @floats, i64 4) to i64)) to i32)
@targets = constant [2 x ptr] [ptr blockaddress(@control, %second), ptr addrspacecast (ptr addrspace(1) @flash to ptr)]
@other = alias i8, ptr getelementptr (i8, ptr @floats, i32 1)

declare signext i8 @callee(i16 zeroext, ptr byval(%inner) align 2, ...) #0
declare extern_weak i32 @personality(...)
declare { i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32)
declare i64 @llvm.read_register.i64(metadata)
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

define dso_local fastcc range(i32 0, 9) i32 @values(i32 noundef %a, <4 x float> %v, ptr %0) #1 align 16 !dbg !4 {
  %slots = alloca %outer, i32 %a, align 32
  %5 = add nuw nsw i32 %a, -1, !dbg !7
    #dbg_value(i32 %5, !8, !DIExpression(DW_OP_plus_uconst, 1), !7)
  %6 = fmul fast <4 x float> %v, splat (float 2.0)
  %7 = fneg nnan <4 x float> %6
  %8 = fcmp ult <4 x float> %7, zeroinitializer
  %9 = select <4 x i1> %8, <4 x float> %v, <4 x float> poison
  %10 = shufflevector <4 x float> %9, <4 x float> undef, <2 x i32> <i32 7, i32 poison>
  %11 = extractelement <2 x float> %10, i8 0
  %12 = insertelement <2 x float> %10, float %11, i32 %a
  %field = getelementptr inbounds %outer, ptr %slots, i64 0, i32 2, i32 %a, i32 1
  %lanes = getelementptr i8, ptr %field, <2 x i64> <i64 0, i64 1>
  store atomic volatile i32 %a, ptr %field release, align 4
  %old = atomicrmw volatile umax ptr %0, i32 1 acq_rel, align 4
  %pair = cmpxchg weak ptr %0, i32 %old, i32 %5 seq_cst monotonic, align 4
  fence syncscope("singlethread") acquire
  %sum = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 1)
  %flag = extractvalue { i32, i1 } %sum, 1
  %both = insertvalue { i32, i1 } %pair, i1 %flag, 1
  %next = va_arg ptr %0, double
  %wide = zext nneg i32 %a to i77
  %fixed = freeze i77 %wide
  %sp = call i64 @llvm.read_register.i64(metadata !10)
  %byte = tail call i8 (i16, ptr, ...) @callee(i16 1, ptr byval(%inner) %0, double %next) [ "deopt"(i32 %a, ptr null) ]
  %out = call i32 asm sideeffect "", "=r,0,*m,~{memory}"(i32 %a, ptr elementtype(i8) %0)
  %loaded = load i32, ptr %0, !invariant.load !{}
  ret i32 %loaded
}

define void @control(i8 %key, ptr %target) personality ptr @personality {
  switch i8 %key, label %first [ i8 1, label %second
                                 i8 -1, label %second ], !prof !9
first:
  %count = phi i32 [ 0, %0 ], [ %more, %first ]
  %more = add i32 %count, 1
  %done = icmp samesign ugt i32 %more, 9
  br i1 %done, label %"the end", label %first
second:
  %via = phi i1 [ true, %0 ], [ true, %0 ], [ false, %"the end" ]
  invoke void %target() to label %third unwind label %pad
third:
  callbr void asm "", "!i"() to label %"the end" [label %dead]
pad:
  %thrown = landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] [ptr @0]
  resume { ptr, i32 } %thrown
"the end":
  indirectbr ptr %target, [label %second]
dead:
  unreachable
}

define ptr addrspace(1) @safepoint(ptr addrspace(1) %object, ptr %code) gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) %code, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %object) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  ret ptr addrspace(1) %moved
}

attributes #0 = { nounwind cold nofree memory(argmem: read) }
attributes #1 = { minsize optsize alignstack=32 uwtable(sync) "frame-pointer"="all" "bare" }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!0, !1, !11}
!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 7, !"PIE Level", i32 1}
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, producer: "a (b; c", emissionKind: FullDebug)
!3 = !DIFile(filename: "modern.c", directory: "/")
!4 = distinct !DISubprogram(name: "values", scope: !3, file: !3, line: 40, type: !5,
                            flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition, unit: !2)
!5 = !DISubroutineType(types: !{null})
!7 = !DILocation(line: 42, column: 3, scope: !4)
!8 = !DILocalVariable(name: "x", scope: !4, file: !3, line: 41)
!9 = !{!"branch_weights", !"expected", i32 1, i32 2000, i32 -2}
!10 = !{!"rsp"}
!11 = !{i32 2, !"Debug Info Version", i32 3}
