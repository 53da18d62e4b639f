// Two copies of this are linked, so that its inline functions are duplicate COMDAT groups with unwind entries.
#include <cstdio>
#include <stdexcept>
#include <string>

inline int &cleanups() {
    static int count;
    return count;
}

struct Guard {
    ~Guard() { cleanups()++; }
};

[[gnu::noinline]] inline void fail(int code) {
    Guard guard;
    throw std::runtime_error(std::to_string(code));
}

#ifdef SECOND
void elsewhere() {
    Guard guard;
    fail(2);
}
#else
void elsewhere();

int main(int count, char **) {
    try {
        count > 1 ? fail(1) : elsewhere();
    } catch (const std::exception &error) {
        std::printf("%s %d\n", error.what(), cleanups());
    }
}
#endif
