; Landing pads that clean up, catch by type and rethrow, with values that must survive in callee-saved registers and slots.

@apple = constant i8 1
@pear = constant i8 2
@plum = constant i8 3
@cleaned = global i32 0

declare i32 @work(i32)
declare void @many(i32, i32, i32, i32, i32, i32, i32, i32, i32)
declare i32 @personality(...)
declare i32 @llvm.eh.typeid.for(ptr)

; Has no landing pad, and fills the callee-saved registers with values of its own.
define i32 @passes_through(i32 %n) noinline {
  %a = mul i32 %n, 3
  %b = xor i32 %n, 85
  %c = add i32 %n, 77
  %got = call i32 @work(i32 %n)
  %x = add i32 %got, %a
  %y = xor i32 %x, %b
  %z = mul i32 %y, %c
  ret i32 %z
}

define i32 @cleans_up(i32 %n) noinline personality ptr @personality {
entry:
  %kept = mul i32 %n, 5
  %got = invoke i32 @passes_through(i32 %n) to label %fine unwind label %pad
fine:
  ret i32 %got
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  store i32 %kept, ptr @cleaned
  resume { ptr, i32 } %thrown
}

; Returns the exception's first word for an apple, plus 1000 for a pear, each plus 7n. Anything else goes on.
define i32 @catches(i32 %n) personality ptr @personality {
entry:
  %kept = mul i32 %n, 7
  %got = invoke i32 @cleans_up(i32 %n) to label %fine unwind label %pad
fine:
  ret i32 %got
pad:
  %thrown = landingpad { ptr, i32 } catch ptr @apple catch ptr @pear
  %exception = extractvalue { ptr, i32 } %thrown, 0
  %selector = extractvalue { ptr, i32 } %thrown, 1
  %pear = call i32 @llvm.eh.typeid.for(ptr @pear)
  %is_pear = icmp eq i32 %selector, %pear
  %bonus = select i1 %is_pear, i32 1000, i32 0
  %word = load i32, ptr %exception
  %sum = add i32 %word, %bonus
  %result = add i32 %sum, %kept
  ret i32 %result
}

; The call has arguments on the stack, and the frame an array of variable size, when the exception comes.
define i32 @catches_all(i32 %n) personality ptr @personality {
entry:
  %array = alloca i32, i32 %n
  store volatile i32 %n, ptr %array
  invoke void @many(i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 %n) to label %fine unwind label %pad
fine:
  ret i32 0
pad:
  %thrown = landingpad { ptr, i32 } catch ptr null
  %back = load volatile i32, ptr %array
  %again = call i32 @work(i32 %back)
  ret i32 %again
}
