// Heat diffusion, stable up to k = 0.25. The cast keeps float32 cells in float32 arithmetic.
// vicinal apply in.npy out.npy --rule heat.c --radius 1 --steps 100 --param k=0.2 --dtype float32
return at(0, 0) + (float)k * (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4 * at(0, 0));
