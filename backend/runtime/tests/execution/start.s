# What the x86-64 target supplies to the runtime, for linking it without spillc.
        .globl _start, __spillc_syscall, __spillc_signal_return, __spillc_set_thread_pointer
        .comm __thread_pointer, 64
_start: mov (%rsp), %edi
        lea 8(%rsp), %rsi
        call __spillc_start
__spillc_signal_return:
        mov $15, %edi
__spillc_syscall:
        mov %rdi, %rax
        mov %rsi, %rdi
        mov %rdx, %rsi
        mov %rcx, %rdx
        mov %r8, %r10
        mov %r9, %r8
        mov 8(%rsp), %r9
        syscall
__spillc_set_thread_pointer:
        ret
        .section .note.GNU-stack, "", @progbits
