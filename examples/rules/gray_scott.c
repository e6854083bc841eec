// The Gray-Scott reaction of two diffusing substances, which grows spots and stripes.
// vicinal apply u.npy out.npy --rule gray_scott.c --radius 1 --name u --layer v=v.npy --updates u,v --steps 1000 --border wrap --param feed=0.035 --param kill=0.06 --dtype float32
#define LAPLACIAN(a) (a(-1, 0) + a(1, 0) + a(0, -1) + a(0, 1) - 4 * a(0, 0))
const float reaction = u(0, 0) * v(0, 0) * v(0, 0);
next_u = u(0, 0) + (0.16f * LAPLACIAN(u) - reaction + (float)feed * (1 - u(0, 0)));
next_v = v(0, 0) + (0.08f * LAPLACIAN(v) + reaction - (float)(feed + kill) * v(0, 0));
