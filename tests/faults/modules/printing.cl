kernel void k(int n) {
    printf("plain\n");
    printf("%d %s %.1f %v2hld\n", n, "text", n + 0.5f, (int2)(n, 2));
}
