#include "data/questions.h"
#include "metric/choice_upstream.h"
#include "run/metric_file.h"

typedef struct {
    MetricFile *file;
    UpstreamGuesser guesser;
    int64_t unread; // guessed, with upstream scoring
    int64_t declined;
} Choices;

static bool score_row(Choices *choices, const Question *row, Error *error) {
    MetricFile *file = choices->file;
    ChoiceContext context = {.options = row->options, .option_count = row->option_count};
    ChoiceReading reading = {0};
    int choice = CHOICE_NONE;
    if (file->upstream
            ? !choice_read_upstream(row->text, row->options, row->option_count, &choice, error)
            : !choice_read(row->text, &context, &reading, error)) {
        return false;
    }
    choice = file->upstream ? choice : choice_only(reading);
    choices->unread += choice == CHOICE_NONE;
    choices->declined += reading.declined;
    metric_file_begin_row(file, row->id);
    if (choice != CHOICE_NONE) {
        json_put_int(&file->row, "choice", choice);
    } else if (file->upstream) {
        json_put_int(&file->row, "choice", upstream_guess(&choices->guesser, row->option_count));
    } else {
        json_put_null(&file->row, "choice");
    }
    if (file->upstream) {
        json_put_bool(&file->row, "guessed", choice == CHOICE_NONE);
    }
    return metric_file_end_row(file, error);
}

bool metric_file_choice(MetricFile *file, Error *error) {
    QuestionReader *reader = questions_open(file->source, file->table, QUESTIONS_ANSWERED, error);
    if (!reader) {
        return false;
    }
    Choices choices = {.file = file};
    upstream_guesser_start(&choices.guesser);
    Question row;
    while (questions_next(reader, &row, error) && score_row(&choices, &row, error)) {
    }
    bool ok = questions_finished(reader);
    questions_close(reader);
    json_put_int(&file->corpus, "answered", file->row_count - choices.unread);
    if (file->upstream) {
        json_put_int(&file->corpus, "guessed", choices.unread);
    } else {
        json_put_int(&file->corpus, "refused", choices.declined);
        json_put_int(&file->corpus, "unparsed", choices.unread - choices.declined);
    }
    return ok;
}
