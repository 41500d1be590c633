int scale(int value);

global int price = 100;
constant short table[3] = {7, 8, 9};
static global int tickets;

int next_ticket(int step) { return tickets += scale(step); }

kernel void count_tickets(global int *out) { out[0] = tickets; }
