// The table is swept once by antidiagonals (diagonal.h), and only the first of each block of them
// is saved. The way back then works out again, block by block, the small triangle of cells that can
// lead to the place that it has reached. Rows and columns count from 1, and a cell's antidiagonal
// is their sum.
#include "metric/sequence/align.h"

#include <stdlib.h>

#include "metric/sequence/amino.h"
#include "metric/sequence/diagonal.h"

enum { FIRST_DIAGONAL = 2, STATE_ARRAYS = 4, MIN_BLOCK = 64, LETTERS_FOR_EACH_IN_BLOCK = 48 };

// How an alignment ends: with two letters, or with one of the first (X) or second (Y) sequence.
typedef enum { ENDS_IN_PAIR, ENDS_IN_X, ENDS_IN_Y } Ending;

typedef struct {
    size_t row, column;
} Corner;

typedef struct {
    AlignScheme scheme;
    DiagonalKernel *kernel;
    int open;
    Corner size;
    size_t block; // in antidiagonals
    uint8_t *first, *second;
    int8_t *down, *y, *right, *x;
    int8_t *leads; // for each antidiagonal of a block, a line of x_lead and one of y_lead
    int8_t *saved; // the state before each block, end to end
    size_t saved_size;
} Table;

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t top_row(Corner corner, size_t diagonal) {
    return diagonal > corner.column ? diagonal - corner.column : 1;
}

// The cells of an antidiagonal that lie above and left of `corner`.
static inline Diagonal cells_of(const Table *table, Corner corner, size_t diagonal) {
    size_t top = top_row(corner, diagonal);
    size_t by_row = top - 1;
    size_t by_column = table->size.column - (diagonal - top);
    return (Diagonal){
        .first = table->first + by_row,
        .second = table->second + by_column,
        .down = table->down + by_row,
        .y = table->y + by_row,
        .right = table->right + by_column,
        .x = table->x + by_column,
        .count = smaller(corner.row, diagonal - 1) - by_row,
    };
}

// A row or column gets its edge values as it is reached, since a kernel spoils what lies ahead.
static inline void sweep(const Table *table, Corner corner, size_t diagonal, int8_t *leads) {
    Diagonal cells = cells_of(table, corner, diagonal);
    int8_t edge = (int8_t)(diagonal == FIRST_DIAGONAL ? -table->open : -GAP_EXTEND);
    if (diagonal - 1 <= corner.column) {
        cells.right[0] = edge;
        cells.x[0] = (int8_t)-table->open;
    }
    if (diagonal - 1 <= corner.row) {
        cells.down[cells.count - 1] = edge;
        cells.y[cells.count - 1] = (int8_t)-table->open;
    }
    cells.x_lead = leads;
    cells.y_lead = leads ? leads + table->block + DIAGONAL_SLACK : NULL;
    table->kernel(&cells);
}

static void sweep_all(Table *table) {
    size_t last = table->size.row + table->size.column;
    for (size_t start = FIRST_DIAGONAL; start <= last; start += table->block) {
        Diagonal cells = cells_of(table, table->size, start);
        const int8_t *arrays[STATE_ARRAYS] = {cells.down, cells.y, cells.right, cells.x};
        for (size_t i = 0; i < STATE_ARRAYS; i++, table->saved_size += cells.count) {
            memcpy(table->saved + table->saved_size, arrays[i], cells.count);
        }
        // The last block is left to the way back.
        for (size_t i = 0; start + table->block <= last && i < table->block; i++) {
            sweep(table, table->size, start + i, NULL);
        }
    }
}

static int8_t *leads_of(const Table *table, size_t diagonal_in_block) {
    return table->leads + 2 * diagonal_in_block * (table->block + DIAGONAL_SLACK);
}

// Takes the last block that is saved, which starts at `start`, and sweeps it as far as `corner`.
static void sweep_again(Table *table, size_t start, Corner corner) {
    size_t width = cells_of(table, table->size, start).count;
    table->saved_size -= STATE_ARRAYS * width;
    const int8_t *saved =
        table->saved + table->saved_size + (top_row(corner, start) - top_row(table->size, start));
    Diagonal cells = cells_of(table, corner, start);
    int8_t *arrays[STATE_ARRAYS] = {cells.down, cells.y, cells.right, cells.x};
    for (size_t i = 0; i < STATE_ARRAYS; i++) {
        memcpy(arrays[i], saved + i * width, cells.count);
    }
    for (size_t diagonal = start; diagonal <= corner.row + corner.column; diagonal++) {
        sweep(table, corner, diagonal, leads_of(table, diagonal - start));
    }
}

// The best way for a cell to end, given what follows it. Ties go to a pair, then X, then Y.
static Ending best_ending(const Table *table, int x_lead, int y_lead, Ending next) {
    x_lead += next == ENDS_IN_X ? table->open - GAP_EXTEND : 0;
    y_lead += next == ENDS_IN_Y ? table->open - GAP_EXTEND : 0;
    if (x_lead <= 0 && y_lead <= 0) {
        return ENDS_IN_PAIR;
    }
    return x_lead >= y_lead ? ENDS_IN_X : ENDS_IN_Y;
}

static void step_back(const Table *table, Ending ending, Ending next, Corner *at,
                      Alignment *alignment) {
    if (ending == ENDS_IN_PAIR) {
        uint8_t a = table->first[at->row - 1];
        uint8_t b = table->second[table->size.column - at->column];
        alignment->matches += a == b;
        alignment->score += table->scheme == ALIGN_PROTEIN ? BLOSUM45[a][b] : 2 * (a == b) - 1;
    } else {
        alignment->score -= ending == next ? GAP_EXTEND : table->open;
    }
    alignment->length++;
    at->row -= ending != ENDS_IN_Y;
    at->column -= ending != ENDS_IN_X;
}

static Alignment walk_back(Table *table) {
    Alignment alignment = {0};
    Corner at = table->size;
    Ending next = ENDS_IN_PAIR;
    for (size_t block = (at.row + at.column - FIRST_DIAGONAL) / table->block;
         at.row > 0 && at.column > 0; block--) {
        size_t start = FIRST_DIAGONAL + block * table->block;
        Corner corner = at;
        sweep_again(table, start, corner);
        while (at.row > 0 && at.column > 0 && at.row + at.column >= start) {
            size_t diagonal = at.row + at.column;
            const int8_t *lead =
                leads_of(table, diagonal - start) + (at.row - top_row(corner, diagonal));
            Ending ending = best_ending(table, *lead, lead[table->block + DIAGONAL_SLACK], next);
            step_back(table, ending, next, &at, &alignment);
            next = ending;
        }
    }
    for (Ending rest = at.row > 0 ? ENDS_IN_X : ENDS_IN_Y; at.row + at.column > 0; next = rest) {
        step_back(table, rest, next, &at, &alignment);
    }
    return alignment;
}

// Gives the one allocation that all the arrays share, or NULL.
static void *lay_out(Table *table) {
    size_t rows = table->size.row + DIAGONAL_SLACK;
    size_t columns = table->size.column + DIAGONAL_SLACK;
    size_t state = 3 * (rows + columns);
    size_t leads = 2 * table->block * (table->block + DIAGONAL_SLACK);
    size_t saved = 0;
    for (size_t start = FIRST_DIAGONAL; start <= table->size.row + table->size.column;
         start += table->block) {
        saved += smaller(table->size.row, start - 1) + 1 - top_row(table->size, start);
    }
    int8_t *memory = malloc(state + leads + STATE_ARRAYS * saved);
    if (memory) {
        memset(memory, 0, state);
        table->first = (uint8_t *)memory;
        table->down = memory + rows;
        table->y = table->down + rows;
        table->second = (uint8_t *)table->y + rows;
        table->right = table->y + rows + columns;
        table->x = table->right + columns;
        table->leads = memory + state;
        table->saved = table->leads + leads;
    }
    return memory;
}

static uint8_t encode(AlignScheme scheme, char letter) {
    return (uint8_t)(scheme == ALIGN_PROTEIN ? amino_code(letter) : letter);
}

static DiagonalKernel *choose_kernel(AlignScheme scheme, AlignKernel wanted) {
    DiagonalKernel *fast = scheme == ALIGN_GENE ? diagonal_gene_avx2() : diagonal_protein_avx2();
    if (fast && wanted == ALIGN_FASTEST) {
        return fast;
    }
    return scheme == ALIGN_GENE ? diagonal_gene : diagonal_protein;
}

bool align_global(Str first, Str second, AlignScheme scheme, AlignKernel kernel,
                  Alignment *alignment, Error *error) {
    int open = scheme == ALIGN_GENE ? GENE_GAP_OPEN : PROTEIN_GAP_OPEN;
    if (first.len == 0 || second.len == 0) {
        size_t gap = first.len + second.len;
        *alignment = (Alignment){gap ? -open - GAP_EXTEND * ((int64_t)gap - 1) : 0, 0, gap};
        return true;
    }
    size_t block = smaller(first.len, second.len) / LETTERS_FOR_EACH_IN_BLOCK;
    Table table = {
        .scheme = scheme,
        .kernel = choose_kernel(scheme, kernel),
        .open = open,
        .size = {first.len, second.len},
        .block = block < MIN_BLOCK ? MIN_BLOCK : block,
    };
    void *memory = lay_out(&table);
    if (!memory) {
        return error_memory(error);
    }
    for (size_t i = 0; i < first.len; i++) {
        table.first[i] = encode(scheme, first.ptr[i]);
    }
    for (size_t i = 0; i < second.len; i++) {
        table.second[second.len - 1 - i] = encode(scheme, second.ptr[i]);
    }
    sweep_all(&table);
    *alignment = walk_back(&table);
    free(memory);
    return true;
}
