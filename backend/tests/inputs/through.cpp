// The frames that exceptions pass through. spillc compiles these, and g++ the ones in throwing.cpp.
extern "C" int printf(const char *, ...);

struct Oops {
    int code;
};
int fail(int how);

struct Noisy {
    long number;
    ~Noisy() { printf("drop %ld\n", number); }
};

// Values in preserved registers, a frame of varying size and a clean-up, at each level.
__attribute__((noinline)) long descend(int depth, int how) {
    Noisy noisy{depth * 11L};
    volatile char *block = static_cast<char *>(__builtin_alloca(16 * depth + 1));
    *block = 1;
    return (depth ? descend(depth - 1, how) : fail(how)) + *block;
}

long catching(int how, long a, long b, long c) {
    Noisy noisy{a};
    try {
        return descend(2, how);
    } catch (const Oops &oops) {
        return oops.code + a * b + c;
    } catch (int) {
        printf("again\n");
        throw;
    }
}
