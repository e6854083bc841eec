// Heat diffusion in a volume, stable up to k = 1/6. The cast keeps float32 cells in float32.
// vicinal apply in.npy out.npy --rule heat3d.c --radius 1 --volume --steps 100 --param k=0.1 --dtype float32
return at(0, 0, 0) + (float)k * (at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) +
                                 at(0, 0, -1) + at(0, 0, 1) - 6 * at(0, 0, 0));
