#include "train/linear/solvers/working_set.h"

/* Hoare's selection. */
void lc_select_candidates(lc_candidate_t *candidates, int64_t count, int64_t selected_count)
{
    for (int64_t low = 0, high = count - 1; low < selected_count && selected_count <= high;) {
        const double pivot = candidates[(low + high) / 2].score;
        int64_t left = low, right = high;
        while (left <= right) {
            while (candidates[left].score > pivot)
                left++;
            while (candidates[right].score < pivot)
                right--;
            if (left > right)
                break;
            LC_SWAP(lc_candidate_t, candidates[left], candidates[right]);
            left++;
            right--;
        }
        if (selected_count <= right)
            high = right;
        else
            low = left;
    }
}
