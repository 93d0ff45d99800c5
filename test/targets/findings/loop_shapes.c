// Loops of known shapes, which tests compile and read but never run. A comment names the line.

#include <stdlib.h>

double opaque(double);
__attribute__((cold)) void complain(long);

void triad(double* restrict a, const double* restrict b, const double* restrict c, long n) {
  for (long i = 0; i < n; ++i) a[i] = b[i] + 3 * c[i];  // triad
}

void quotients(float* restrict a, const float* restrict b, long n) {
  for (long i = 0; i < n; ++i) a[i] /= b[i];  // quotients
}

void integers(int* restrict a, const int* restrict b, long n) {
  for (long i = 0; i < n; ++i) a[i] += b[i] >> 1;  // integers
}

void recurrence(double* a, long n) {
  for (long i = 1; i < n; ++i) a[i] = a[i - 1] * 0.5 + a[i];  // recurrence
}

double sum(const double* a, long n) {
  double total = 0;
  for (long i = 0; i < n; ++i) total += a[i];  // sum
  return total;
}

void calls(double* a, long n) {
  for (long i = 0; i < n; ++i) a[i] = opaque(a[i]);  // calls
}

void columns(double* a, const double* b, long rows, long first, long last) {
  for (long i = first; i < last; ++i) {                                     // columns
    for (long j = 0; j < rows; ++j) a[j * 1024 + i] = 2 * b[j * 1024 + i];  // column
  }
}

void column_of_any_width(double* a, long rows, long width) {
  for (long j = 0; j < rows; ++j) a[j * width] *= 2;  // any width
}

void indirect(double* restrict a, const double* restrict b, const int* restrict at, long n) {
  for (long i = 0; i < n; ++i) a[i] = 2 * b[at[i]];  // indirect
}

static inline void scale(double* row, long n) {
  for (long i = 0; i < n; ++i) row[i] *= 3;  // inlined
}

void scale_rows(double** rows, long count, long n) {
  for (long j = 0; j < count; ++j) scale(rows[j], n);  // around inlined
}

double interpret(const unsigned char* code, double x) {
  for (; *code != 0; ++code) {  // switch
    switch (*code) {
      case 1:
        x = opaque(x);
        break;
      case 2:
        x += opaque(1);
        break;
      case 3:
        x *= opaque(2);
        break;
      case 4:
        x /= opaque(3);
        break;
      case 5:
        x -= opaque(4);
        break;
      case 6:
        x = opaque(5) - x;
        break;
      default:
        break;
    }
  }
  return x;
}

void with_cold_part(double* a, long n) {
  for (long i = 0; i < n; ++i) {  // cold
    if (a[i] < 0) complain(i);
    a[i] = opaque(a[i]);
  }
}
