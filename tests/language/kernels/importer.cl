int next_ticket(int step);
extern global int price;

global int own = 5;
global int *global price_at = &price;

kernel void buy(global int *out) {
    out[0] = next_ticket(10);
    out[1] = price + own;
    out[2] = *price_at;
}
