// Grain growth: an empty cell takes its first filled neighbor, clockwise from the northwest.
// vicinal apply in.npy out.npy --rule growth.c --radius 1 --steps 200 --border constant
if (at(0, 0)) return at(0, 0);
const int dy[8] = {-1, -1, -1, 0, 1, 1, 1, 0}, dx[8] = {-1, 0, 1, 1, 1, 0, -1, -1};
for (int i = 0; i < 8; i++) {
    const uint32_t label = at(dy[i], dx[i]);
    if (label) return label;
}
return 0;
