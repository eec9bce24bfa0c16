// Events pass through arrays and functions, and local addresses through a constant.
// context: 8
// vectors: yes
__attribute__((noinline)) event_t fetch(local int *to, global int *from, event_t shared)
{
    return async_work_group_copy(to, from, 64, shared);
}

kernel void k(global int *data, int which)
{
    local int first[64], second[64];
    local int *both[] = {first, second + 0};
    event_t events[2];
    events[which] = fetch(first, data, 0);
    events[1 - which] = fetch(second, data + 64, events[which]);
    wait_group_events(2, events);
    data[get_global_id(0)] = both[which][get_local_id(0)];
}
