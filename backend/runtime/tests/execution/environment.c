/* Prints the results of floating point, and the flags that it raises, in each rounding mode. */
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

#define SHOW(expression) (feclearexcept(FE_ALL_EXCEPT), show(#expression, (expression)))

static void show(const char *expression, double value) {
  int raised = fetestexcept(FE_ALL_EXCEPT);
  printf("%s = %a, %#x\n", expression, value == value ? value : 0, raised);
}

/* Nothing in the loop depends on the mode, so a compiler that ignored it would compute each value once. */
static void try(double one, double three, double huge, double nan, uint64_t large) {
  static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (int mode = 0; mode < 4; mode++) {
    fesetround(modes[mode]);
    SHOW(one / three), SHOW(-one / three), SHOW(one - one), SHOW(huge * huge), SHOW(one / huge / huge);
    SHOW(one / (one - one)), SHOW(sqrt(three)), SHOW(sqrt(-three)), SHOW((float)(one / three));
    SHOW(rint(three / 2)), SHOW(floor(three / 2)), SHOW(lrint(three / 2)), SHOW(fma(one / three, three, -one));
    SHOW((float)(int32_t)(large >> 33)), SHOW((double)(int64_t)large), SHOW((double)large), SHOW((float)(uint32_t)one);
    SHOW((int32_t)(three / 2)), SHOW((uint64_t)three), SHOW((uint64_t)(three * 0x1p62) >> 40);
    SHOW(nan < one), SHOW(nan == one), SHOW(isless(nan, one)), SHOW(one < three);
  }
}

int main(void) {
  volatile double one = 1, three = 3, huge = 1e300, nan = NAN;
  volatile uint64_t large = 0xfedcba9876543211;
  try(one, three, huge, nan, large);
}
