// C++ without exceptions or a library: virtual calls, `new`, and objects that are made once and destroyed at the end.
extern "C" int printf(const char *, ...);

struct Shape {
  virtual int area() = 0;
  virtual ~Shape() { printf("gone "); }
};

struct Square : Shape {
  int side;
  Square(int side) : side(side) { printf("made%d ", side); }
  int area() override { return side * side; }
};

Square first(1);

Shape &once() {
  static Square square(2);
  return square;
}

int main() {
  Shape *volatile shape = new Square(3);
  int *volatile numbers = new int[shape->area()]{once().area()};
  printf("%d %d ", numbers[0] + numbers[8], once().area());
  delete[] numbers;
  delete shape;
}
