/* Scores rows with a saved clickmill model, in the caller's process.
 *
 *   struct ClickmillModel* model = clickmill_open("model", 0);
 *   const char* cells[] = {"alice", "9.99"};  // One for each clickmill_column().
 *   float probability;
 *   if (!model || clickmill_predict(model, cells, 1, &probability) != 0) puts(clickmill_error());
 *   clickmill_close(model);
 *
 * Any number of threads may use a model at once, and so may the child of a fork. */
#ifndef CLICKMILL_H
#define CLICKMILL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ArrowArrayStream;
struct ClickmillModel;

/* Returns null if the model cannot be read. A call with many rows is shared among `threads`, and 0
 * is one for each CPU. */
struct ClickmillModel* clickmill_open(const char* folder, int threads);
/* It takes null too. */
void clickmill_close(struct ClickmillModel* model);

/* The columns that the model reads, and the labels that it predicts. A name lasts until the model
 * is closed, and is null past the last. */
size_t clickmill_column_count(const struct ClickmillModel* model);
const char* clickmill_column(const struct ClickmillModel* model, size_t index);
size_t clickmill_label_count(const struct ClickmillModel* model);
const char* clickmill_label(const struct ClickmillModel* model, size_t index);

/* The two below write a prediction for each row, and within that for each label. They return 0, or
 * 2 for bad input, or 1 for any other failure. */

/* `cells` has a text for each column of each row, one row after another, as a CSV file would.
 * Null is a missing cell. A list has its training log's separator between items, or the byte 0x1f
 * if that log had typed lists, as Parquet does. */
int clickmill_predict(const struct ClickmillModel* model, const char* const* cells, size_t rows,
                      float* predictions);

/* For a stream of Arrow's C interface, whose columns are found by name. It must have `rows` rows.
 * The caller releases it. */
int clickmill_predict_arrow(const struct ClickmillModel* model, struct ArrowArrayStream* stream,
                            size_t rows, float* predictions);

/* Why this thread's last failed call failed. It lasts until another fails. */
const char* clickmill_error(void);

#ifdef __cplusplus
}
#endif

#endif
