// Terrain slope in percent, by Horn's method. `cell` is a cell's side in the elevation's units.
// vicinal apply in.tif out.tif --rule slope.c --radius 1 --param cell=30 --dtype float32
double east = 0, south = 0;
for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) {
        if (!valid(dy, dx)) return NODATA;
        east += dx * (dy ? 1.0 : 2.0) * at(dy, dx);
        south += dy * (dx ? 1.0 : 2.0) * at(dy, dx);
    }
return 100 * sqrt(east * east + south * south) / (8 * cell);
