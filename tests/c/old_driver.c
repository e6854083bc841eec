/* Stands in for libcuda.so.1 of CUDA 9. The runtime asks for its version, and goes no further. */
int cuDriverGetVersion(int *version) {
    *version = 9000;
    return 0;
}
