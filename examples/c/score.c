/* Scores one row with the C library: score MODEL COLUMN=VALUE ... */
#include <clickmill.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* value_of(const char* column, char** arguments) {
  const size_t length = strlen(column);
  for (; *arguments; ++arguments) {
    if (!strncmp(*arguments, column, length) && (*arguments)[length] == '=')
      return *arguments + length + 1;
  }
  return NULL;
}

int main(int argc, char** argv) {
  struct ClickmillModel* model = clickmill_open(argc > 1 ? argv[1] : "model", 1);
  if (!model) {
    fprintf(stderr, "%s\n", clickmill_error());
    return 2;
  }
  const char** cells = calloc(clickmill_column_count(model), sizeof(*cells));
  float* predictions = calloc(clickmill_label_count(model), sizeof(*predictions));
  for (size_t i = 0; i < clickmill_column_count(model); ++i)
    cells[i] = value_of(clickmill_column(model, i), argv + 1);

  const int status = clickmill_predict(model, cells, 1, predictions);
  if (status != 0) fprintf(stderr, "%s\n", clickmill_error());
  for (size_t i = 0; status == 0 && i < clickmill_label_count(model); ++i)
    printf("%s %.8g\n", clickmill_label(model, i), predictions[i]);

  free(cells);
  free(predictions);
  clickmill_close(model);
  return status;
}
