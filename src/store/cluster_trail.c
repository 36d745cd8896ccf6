#include "store/cluster_trail.h"

bool cluster_trail_follow(ClusterTrail *trail, const Item *item, Error *error) {
    bool is_related = item->position == trail->position ||
                      (item->cluster.len > 0 && str_equal(item->cluster, buffer_str(&trail->name)));
    trail->position = item->position;
    if (trail->number == 0 || !is_related) {
        trail->number++;
        buffer_clear(&trail->name);
        buffer_append(&trail->name, item->cluster);
    }
    return buffer_check(&trail->name, error);
}
