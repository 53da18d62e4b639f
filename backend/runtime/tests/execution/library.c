/* Prints what the C library does with many inputs, for comparison between two libraries. */
#include <complex.h>
#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define COUNT(array) (sizeof array / sizeof *array)
#define EACH(i, array) for (unsigned i = 0; i < COUNT(array); i++)

static uint64_t state = 1;
static uint64_t next(void) { return state ^= state << 13, state ^= state >> 7, state ^= state << 17; }
static int sign(int x) { return (x > 0) - (x < 0); }

static void show(const char *format, ...) {
  static char text[6000];
  va_list list;
  va_start(list, format);
  int length = vsnprintf(text, sizeof text, format, list);
  va_end(list);
  printf("%s [%s] %d\n", format, text, length);
}

static void formats(void) {
  static const char *shapes[] = {"", "8", "-8", "08", "+", " ", "#", "#012", ".0", "#.0", ".3", "+012.4", "-#14.1", ".20"};
  static const long long integers[] = {0, 1, -1, 8, 255, -129, 70000, INT32_MIN, INT64_MAX, INT64_MIN};
  static const char *conversions[] = {"d", "u", "x", "o", "hhd", "hu", "lX", "lli", "zu", "jo"};
  static const double floats[] = {0, -0., .5, 1.5, 2.5, 9.5, .05, 1e-4, 9.99999e-5, 99999.95, 1e6, 123456789, .1,
                                  1e22, 1e100, 3e-308, 1.7e308, 1 / 0., -1 / 0., __builtin_nan("")};
  char format[32];
  EACH(s, shapes) {
    EACH(c, conversions) EACH(i, integers) sprintf(format, "%%%s%s", shapes[s], conversions[c]), show(format, integers[i]);
    for (const char *c = "feGgAa"; *c; c++) EACH(i, floats) sprintf(format, "%%%s%c", shapes[s], *c), show(format, floats[i]);
  }
  for (int i = 0; i < 300; i++) {
    union { uint64_t bits; double value; } random = {next() >> i % 16};
    show("%.17g %e %.*f %Lg", random.value, random.value, i, random.value, random.value / 3.0L);
  }
  show("%Le %Lf", 4e-4951L, 1.1e4932L);
  show("%5s|%-5s|%.2s|%*s|%.*s|%c|%3c|%%|%p", "a", "b", "cde", -3, "f", -1, "gh", 'i', 'j', (void *)0x1234);
  int count;
  printf("%d ", snprintf(format, 4, "abcdef%n", &count));
  printf("%s %d %d\n", format, count, snprintf(0, 0, "%300d", 1));
  fprintf(stdout, "%300d\n", 7), puts("line"), putchar('x'), fputs("y", stdout), fwrite("z\n", 1, 2, stdout);
}

static void strings(void) {
  static const char *texts[] = {"", "a", "ab", "aB", "abc", "cab", "abcabcabd", "\xff", "b,c;"};
  EACH(i, texts) EACH(j, texts) {
    const char *a = texts[i], *b = texts[j];
    char joined[40];
    memset(joined, '#', sizeof joined);
    strncpy(joined, a, 5), stpcpy(joined + 6, b), strncat(strcat(joined + 6, a), b, 2);
    for (int k = 0; k < 30; k++) printf("%x", joined[k] & 255);
    printf(" %d %d %d %zu %zu", sign(strcmp(a, b)), sign(strncmp(a, b, 2)), sign(strcasecmp(a, b)), strspn(a, b), strcspn(a, b));
    const char *found[] = {strstr(a, b), strchr(a, *b), strrchr(a, *b), strpbrk(a, b), memchr(a, *b, strlen(a))};
    EACH(k, found) printf(" %td", found[k] ? found[k] - a : -1);
    printf(" %zu\n", strlen(strndup(a, j)));
  }
  unsigned char bytes[200];
  for (int round = 0; round < 500; round++) {
    EACH(i, bytes) bytes[i] = i;
    int from = next() % 100, to = next() % 100, size = next() % 100, run = next() % 50;
    memmove(bytes + to, bytes + from, size), memset(bytes + next() % 150, round, run);
    unsigned hash = 0;
    EACH(i, bytes) hash = hash * 31 + bytes[i];
    printf("%x %d\n", hash, sign(memcmp(bytes + to, bytes + from, size)));
  }
  int (*classes[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph, islower, isprint, ispunct, isspace, isupper, isxdigit};
  for (int c = -1; c < 256; c++) {
    EACH(i, classes) putchar('0' + !!classes[i](c));
    printf(" %x %d %d %d\n", (*__ctype_b_loc())[c], tolower(c), toupper(c), (*__ctype_toupper_loc())[c]);
  }
}

static int order(const void *a, const void *b) { return memcmp(a, b, 3); }

static void numbers(void) {
  static const char *texts[] = {"", " \t-12x", "+0x1F", "0x", "017", "zz", "9223372036854775808", "-9223372036854775808", "99999999999999999999"};
  EACH(i, texts) for (int base = 0; base <= 36; base += 2) {
    char *end;
    printf("%ld %llu", strtol(texts[i], &end, base), strtoull(texts[i], 0, base));
    printf(" %td\n", end - texts[i]);
  }
  for (int count = 0; count < 40; count++) {
    char items[40][3];
    for (int i = 0; i < count; i++) sprintf(items[i], "%02d", (int)(next() % 50));
    qsort(items, count, 3, order);
    for (int i = 0; i < count; i++) printf("%s%d ", items[i], !!bsearch(items[i], items, count, 3, order));
    printf("%d\n", !!bsearch("25", items, count, 3, order));
  }
  static volatile double parts[] = {0, 2, -4, 1 / 0., __builtin_nan("")};
  EACH(a, parts) EACH(b, parts) EACH(c, parts) EACH(d, parts) {
    double complex x = __builtin_complex(parts[a], parts[b]), y = __builtin_complex(parts[c], parts[d]);
    float complex narrow = (float complex)x * (float complex)y;
    double results[] = {__real__(x * y), __imag__(x * y), __real__(x / y), __imag__(x / y), __real__ narrow, __imag__ narrow};
    EACH(i, results) printf(results[i] == results[i] ? "%g " : "nan ", results[i]);
    putchar('\n');
  }
}

/* Blocks that overlapped would spoil each other's contents. */
static void heap(void) {
  static struct { unsigned char *bytes; size_t size; } blocks[64];
  for (int round = 0; round < 20000; round++) {
    int index = next() % COUNT(blocks);
    size_t size = 1 + next() % (round % 100 ? 100 : 100000), align = 16 << next() % 5;
    unsigned char *old = blocks[index].bytes, *new;
    size_t kept = blocks[index].size;
    for (size_t i = 0; i < kept; i++) if (old[i] != index) abort();
    switch (round % 3) {
      case 0: free(old), new = calloc(size, 1); if (new[size - 1]) abort(); break;
      case 1: new = realloc(old, size); if (kept && new[0] != index) abort(); break;
      default: free(old), new = aligned_alloc(align, size); if ((uintptr_t)new % align) abort();
    }
    blocks[index].bytes = memset(new, index, blocks[index].size = size);
  }
  printf("%d %d %d\n", !malloc(-1), !malloc(INT64_MAX - 3), !calloc(1ull << 40, 1ull << 40));
}

static void scanning(void) {
  static const char *const inputs[] = {"", " ", "12 -0x1f", "017,  99", "+", "abc]-z 5", "12345678", "% 3", "0", "7 q"};
  static const char *const integers[] = {"%d%i%n", "%o ,%u%n", "%2x%3d%n", "%%%d%*s%i", "%*d%hhi%hn", " %i %c", "q%d"};
  static const char *const texts[] = {"%s%s", "%3c%2s", "%[]a-c]%[^ ]", "%*[ ]%1[0-9-]%s"};
  EACH(i, inputs) {
    EACH(j, integers) {
      int a = -5, b = -5, c = -5, count = sscanf(inputs[i], integers[j], &a, &b, &c);
      printf("'%s' '%s': %d %d %d %d\n", inputs[i], integers[j], count, a, b, c);
    }
    EACH(j, texts) {
      char a[20] = "", b[20] = "";
      int count = sscanf(inputs[i], texts[j], a, b);
      printf("'%s' '%s': %d '%s' '%s'\n", inputs[i], texts[j], count, a, b);
    }
  }
}

static void files(void) {
  char *name = tmpnam(0), line[8];
  long long number;
  printf("%d", !fopen(name, "r"));
  printf(" %d\n", errno == ENOENT);
  FILE *file = fopen(name, "w");
  fputs("-12345678901 first line\n", file), fclose(file);
  file = fopen(name, "a+");
  fputs("end", file), rewind(file);
  printf("%d\n", fscanf(file, "%lld ", &number));
  printf("%lld %ld\n", number, ftell(file));
  while (fgets(line, sizeof line, file)) printf("[%s]", line);
  printf("%d %d\n", !!feof(file), ferror(file));
  fseek(file, -3, SEEK_END), ungetc(fgetc(file) + 1, file);
  printf("%zu %.2s\n", fread(line, 2, 4, file), line);
  char *mapped = mmap(0, 20, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  printf("%.4s %d\n", mapped, mmap(0, 20, PROT_READ, MAP_PRIVATE, fileno(file), 1) == MAP_FAILED);
  printf("%d %d\n", munmap(mapped, 20), fclose(file));
  printf("%d", remove(name));
  printf(" %d\n", remove(name));
}

static volatile int caught;
static void handler(int number) { caught += number; }

static void signals(void) {
  printf("%d\n", signal(SIGUSR1, handler) == SIG_DFL);
  raise(SIGUSR1), raise(SIGUSR1);
  printf("%d %d %d\n", caught, signal(SIGUSR1, SIG_IGN) == handler, signal(SIGKILL, handler) == SIG_ERR);
}

__attribute__((constructor)) static void first(void) { puts("constructor"); }
__attribute__((destructor)) static void last(void) { puts("destructor"); }
static void earlier(void) { puts("registered first"); }
static void later(void) { puts("registered second"); }

int main(void) {
  atexit(earlier), atexit(later);
  formats(), strings(), numbers(), heap(), scanning(), files(), signals();
  return 0;
}
