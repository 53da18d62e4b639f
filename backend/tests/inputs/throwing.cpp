#include <cstdio>

struct Oops {
    int code;
};
long catching(int how, long a, long b, long c);

int fail(int how) {
    if (how == 1) throw Oops{500};
    if (how == 2) throw 7;
    if (how == 3) throw 2.5;
    return 40;
}

int main() {
    for (int how = 0; how < 4; how++) {
        try {
            std::printf("got %ld\n", catching(how, 3, 4, 5));
        } catch (int number) {
            std::printf("int %d\n", number);
        } catch (...) {
            std::printf("other\n");
        }
    }
}
