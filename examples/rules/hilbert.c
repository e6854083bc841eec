// The imaginary part of the analytic signal along each row, by the plain filter of 2·RADIUS + 1 taps.
// vicinal apply in.npy out.npy --rule hilbert.c --radius 0x31 --dtype float64 --border constant
double sum = 0;
for (int j = RADIUS - 1 + RADIUS % 2; j > 0; j -= 2)
    sum = fma(2 * (1 / (M_PI * j)), (double)at(0, -j) - at(0, j), sum);
return sum;
