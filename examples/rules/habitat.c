// The habitat model over a circle. The sum is exact while it fits a double's 53 bits.
// vicinal apply in.tif out.tif --rule habitat.c --radius 20 --param threshold=314 --dtype uint8 --border constant --result-nodata 255
if (!valid(0, 0)) return 255;
double sum = 0;
for (int dy = -RADIUS; dy <= RADIUS; dy++)
    for (int dx = -RADIUS; dx <= RADIUS; dx++)
        if (dy * dy + dx * dx <= RADIUS * RADIUS && valid(dy, dx) && at(dy, dx) > 0)
            sum += at(dy, dx);
return at(0, 0) > 0 && sum >= threshold;
