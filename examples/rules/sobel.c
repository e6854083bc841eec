// Sobel's edge map, for integer pixels.
// vicinal apply in.png out.png --rule sobel.c --radius 1 --param threshold=70 --border mirror
const int gx = at(-1, 1) - at(-1, -1) + 2 * (at(0, 1) - at(0, -1)) + at(1, 1) - at(1, -1);
const int gy = at(1, -1) - at(-1, -1) + 2 * (at(1, 0) - at(-1, 0)) + at(1, 1) - at(-1, 1);
return abs(gx) + abs(gy) > (int)threshold ? 255 : 0;
