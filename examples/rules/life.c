// Conway's Game of Life, on cells of 0 and 1.
// vicinal apply in.npy out.npy --rule life.c --radius 1 --steps 64 --border wrap
int neighbors = -at(0, 0);
for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++)
        neighbors += at(dy, dx);
return neighbors == 3 || (neighbors == 2 && at(0, 0));
