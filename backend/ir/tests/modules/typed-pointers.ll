; As LLVM 8 wrote it.
%list = type { %list*, void (%holder)*, i32 }
%holder = type { %list, [2 x %holder]* }

@head = common global %list zeroinitializer, align 8
@bytes = global i8* bitcast (%list* @head to i8*)
@field = alias i32, getelementptr inbounds (%list, %list* @head, i32 0, i32 2)

declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.memcpy.p0i8.p0i8.i32(i8* nocapture writeonly, i8* nocapture readonly, i32, i1) argmemonly nounwind
declare i32 @unprototyped(...) readnone

define void @copy(%holder* noalias sret, %list* byval align 4, i8 addrspace(1)*) {
; <label>:3:
  %4 = bitcast %holder* %0 to i8*
  call void @llvm.dbg.declare(metadata i8* %4, metadata !0, metadata !DIExpression())
  call void @llvm.memcpy.p0i8.p0i8.i32(i8* %4, i8* bitcast (%list* @head to i8*), i32 4, i1 false)
  call i32 bitcast (i32 (...)* @unprototyped to i32 (i32)*)(i32 1)
  call void asm "", "=*m"(%list* %1)
  br label %6

; <label>:6:
  %7 = load i8, i8 addrspace(1)* %2, align 1
  ret void
}

!0 = !{}
