# What the x86-64 target supplies to the runtime, for linking it without spillc.
        .globl _start, __spillc_syscall, __spillc_set_thread_pointer, __thread_pointer
_start: mov (%rsp), %edi
        lea 8(%rsp), %rsi
        call __spillc_start
__spillc_syscall:
        mov %rdi, %rax
        mov %rsi, %rdi
        mov %rdx, %rsi
        mov %rcx, %rdx
        syscall
__thread_pointer:
__spillc_set_thread_pointer:
        ret
        .section .note.GNU-stack, "", @progbits
