// Question files as people save and type them, and what each must read as.
#include "support.h"

#include "data/questions.h"

typedef struct {
    Str content;
    // Each row as "id|question|options...|answer|category;", or "!" and a part of the message.
    const char *expected;
    TableOptions options;
} Case;

#define CASE(bytes, ...) {.content = STR(bytes), .expected = __VA_ARGS__}
#define MAPPING(text) .options = {.mappings = (const char *[]){text}, .mapping_count = 1}

static bool read_all(const char *path, const TableOptions *options, Buffer *out, Error *error) {
    QuestionReader *reader = questions_open(path, options, QUESTIONS_TO_ASK, error);
    for (Question question; reader && questions_next(reader, &question, error);) {
        buffer_printf(out, "%s|%s", question.id.ptr, question.text.ptr);
        for (size_t i = 0; i < question.option_count; i++) {
            buffer_printf(out, "|%s", question.options[i].ptr);
        }
        buffer_printf(out, "|%d%s%.*s;", question.answer, question.category.ptr ? "|" : "",
                      STR_SHOW(question.category));
    }
    bool ok = reader && questions_finished(reader);
    questions_close(reader);
    return ok;
}

static void check(const Case *cases, size_t count) {
    for (const Case *each = cases; each < cases + count; each++) {
        Buffer out = {0};
        Error error = {0};
        bool ok = read_all(scratch_file("q", each->content).text, &each->options, &out, &error);
        if (each->expected[0] == '!') {
            assert_fails(ok, error, ERROR_INPUT, each->expected + 1);
        } else {
            assert_ok(ok, error);
            assert_str(buffer_str(&out), each->expected);
        }
        buffer_free(&out);
    }
}

#define ONE "0|q|x|y|1;"
#define RECORD "{\"question\":\"q\",\"options\":[\"x\",\"y\"],\"answer\":\"B\"}"

TEST(json_has_several_shapes) {
    const Case cases[] = {
        CASE(RECORD, ONE),
        CASE("[" RECORD ",]", ONE),
        CASE("\xEF\xBB\xBF" RECORD "\r\n\r\n\xEF\xBB\xBF" RECORD, ONE "1|q|x|y|1;"),
        CASE("```json\n[" RECORD " /* note */]\n```", ONE),
        CASE("{\"7\":" RECORD ",\"a\":" RECORD "}", "7|q|x|y|1;a|q|x|y|1;"),
        CASE("{\"by\":[{\"n\":1}],\"data\":[" RECORD "],\"v\":2}", ONE),
        CASE("{\"dev\":[" RECORD "],\"test\":[" RECORD "]}", "!choose one by its key with --sheet"),
        CASE("{\"dev\":[" RECORD "],\"test\":[" RECORD "]}", ONE, .options.sheet = "test"),
        CASE("{'id': 7.0, 'question': 'q', 'choices': [1, 2.5, NaN], 'answer': None}",
             "7|q|1|2.5|-1;"),
        CASE("{\"question\":1.50,\"options\":{\"B\":\"\\ud83d\",\"A\":true}}",
             "0|1.50|true|\xEF\xBF\xBD|-1;"),
    };
    check(cases, COUNT_OF(cases));
}

TEST(a_fault_in_json_names_its_line) {
    const Case cases[] = {
        CASE(RECORD "\n{\"question\":\"q\n" RECORD, "!line 2: invalid JSON"),
        CASE(RECORD "\n{\"question\":\"q\"\n" RECORD, "!line 2: invalid JSON"),
        CASE("[\n" RECORD ",\n" RECORD "\n", "!cut short"),
        CASE("[\n" RECORD "\n" RECORD "]", "!line 3: invalid JSON: expected ',' or ']'"),
        CASE("[" RECORD ",3]", "!record 2: a record must be a JSON object"),
        CASE("{\"question\":\"C:\\dir\"}", "!a backslash is written"),
        CASE("{\"question\":[],\"options\":[1,2]}", "!'question' must be text"),
        CASE("{\"question\":\"a\",\"question\":\"b\"}", "!two columns are named 'question'"),
        CASE("[]", "!has no rows"),
        CASE("{\"question\":{\"0\":\"q\"}}", "!orient='records'"),
        CASE("{\"dev\":[" RECORD "]}", "!has the key 'test'", .options.sheet = "test"),
    };
    check(cases, COUNT_OF(cases));
}

TEST(delimited_text_reads_as_it_was_meant) {
    const Case cases[] = {
        CASE("question,A,B,C,D\nMoons?,None,yes,NA,007\n", "0|Moons?|None|yes|NA|007|-1;"),
        CASE("sep=;\r\nMy \"quiz\r\n;;\r\n; Question ;Option_A;b;ANSWER\r\n;q;x;y;b\r\n;;;;\r\n",
             ONE),
        CASE("question,A,B\r\"a\rb\",x,y\r", "0|a\nb|x|y|-1;"),
        CASE("question,A,B\r\n\"a,\r\n\"\"b\"\"\",x,y", "0|a,\n\"b\"|x|y|-1;"),
        CASE("question, A, B, answer\nq, \"x\", y, B\n", ONE),
        CASE("question\tA\tB\n\"Hi\" means?\t'=x\ty\n", "0|\"Hi\" means?|'=x|y|-1;"),
        CASE("question,A,B,answer\nq,x,y,B,\nquestion,A,B,answer\nq,x,y,B,\n", ONE "1|q|x|y|1;"),
        CASE("question,A,B\n\"q\nid;question;A;B\n\",x,y", "0|q\nid;question;A;B\n|x|y|-1;"),
        CASE("question:A:B:answer\nq:x:y:B", ONE, .options.delimiter = ":"),
        CASE("question,A,B,answer\nq,x,y,B", ONE, .options.delimiter = ":"),
        CASE("text,A,B,answer\nq,x,y,B", ONE, MAPPING("question=Text")),
        CASE("question,A,B,category\nq,x,y, Road Use\nq,x,y,road  use.",
             "0|q|x|y|-1|Road Use;1|q|x|y|-1|Road Use;"),
    };
    check(cases, COUNT_OF(cases));
}

TEST(a_fault_in_delimited_text_names_its_line_and_cure) {
    const Case cases[] = {
        CASE("question,A,B\n\"a\nb\",x,y\nRed, green,x,y\n",
             "!line 4: 4 cells, but the header has 3"),
        CASE("question,A,B,C\nq,x,y,\nRed, green,x,y,\n", "!line 3: 5 cells"),
        CASE("question,A,B,C\nq,x,y\n", "!line 2: 3 cells"),
        CASE("question,A,B\n\"q,x,y\nr,x,y\n", "!line 2: a quote is not closed"),
        CASE("question,A,B\n\"a \\\"b\\\"\",x,y\n", "!written twice"),
        CASE("Why?,x,y,A\n", "!the headers found are 'Why?', 'x', 'y', 'A'. Name the right one"),
        CASE("question,one,two\nq,x,y\n", "!--column A=HEADER"),
        CASE("question,A,B\nq,x,y\n", "!no column 'gold'", MAPPING("answer=gold")),
        CASE("question,A,B\nq,x,y\n", "!takes NAME=HEADER", MAPPING("answer")),
        CASE("question,A,B\n", "!has no rows"),
        CASE("\xD0\xCF\x11\xE0", "!old or password-protected Excel file"),
    };
    check(cases, COUNT_OF(cases));
}

TEST(an_encoding_is_told_or_asked_for) {
    const Case cases[] = {
        CASE("question,A,B\ncaf\xE9,\x93x\x94,\x80\n", "0|café|“x”|€|-1;"),
        CASE("question,A,B\n\xCE\xCA\xCC\xE2,\xCA\xC7,\xB7\xF1\n", "0|问题|是|否|-1;"),
        CASE("question,A,B\nA\xC7\xC3O,x,y\n", "!line 2: this is not UTF-8"),
        CASE("question,A,B\na\xE7\xE3o,x,y\n", "0|ação|x|y|-1;", .options.encoding = "cp1252"),
        CASE("question,A,B\n\xCF\xF0\xE8\xE2\xE5\xF2 \xEC\xE8\xF0,x,y\n", "!--encoding"),
        CASE("question,A,B\nação,x,y\n", "0|ação|x|y|-1;", .options.encoding = "cp1252"),
        CASE("question,A,B\né,é,y\n\xFF,x,y\n", "!line 3: bytes that are not valid UTF-8"),
        CASE("question,A,B\n\xFF,x,y", "0|\xEF\xBF\xBD|x|y|-1;", .options.encoding = "utf-8"),
        CASE("question,A,B\nq,x,y\n", "!unknown encoding", .options.encoding = "klingon"),
    };
    check(cases, COUNT_OF(cases));
}

#define LISTED(options) "question;options;answer\nq;" options ";B\n"

TEST(options_are_a_list_in_any_spelling) {
    const Case cases[] = {
        CASE(LISTED("[\"x\", \"y\", null]"), ONE),
        CASE(LISTED("['x', 'y']"), ONE),
        CASE(LISTED("['x' 'y']"), ONE),
        CASE(LISTED("{'text': ['x', 'y'], 'label': ['A', 'B']}"), ONE),
        CASE(LISTED("x | y"), ONE),
        CASE(LISTED("\"A. x\n(B) y\""), ONE),
        CASE(LISTED("x, y"), "!are not a list"),
        CASE(LISTED("['x']"), "!at least 2 options"),
        CASE(LISTED("['x', None, 'y']"), "!option B is empty"),
        CASE(LISTED("[1,2,3,4,5,6,7,8,9,10,11]"), "!limit of 10"),
        CASE("question,A,B,C,answer\nq,x,y,,C\n", "!line 2: the answer 'C' is outside the 2"),
        CASE("i,question,A,B,answer\n5,q,x,y,B\n", ONE),
    };
    check(cases, COUNT_OF(cases));
}

#define HEADER "question,A,B,answer\n"
#define ZERO "0|q|x|y|0;"

TEST(answers_are_read_as_people_write_them) {
    const Case cases[] = {
        CASE(HEADER "q,x,y, (b) ", ONE),
        CASE(HEADER "q,x,y,（Ｂ）", ONE),
        CASE(HEADER "q,x,y,Option B", ONE),
        CASE(HEADER "q,x,y,B. y", ONE),
        CASE(HEADER "q,x,y,Y.", ONE),
        CASE(HEADER "q,x,y,B. x", "!outside the 2 options"),
        CASE(HEADER "q,x,x,x", "!several options"),
        CASE(HEADER "q,x,y,1.0\nq,x,y,0", ONE "1|q|x|y|0;"),
        CASE(HEADER "q,x,y,1\nq,x,y,2",
             "!line 3: the answer '2' is outside the 2 options, counted"),
        CASE(HEADER "q,x,y,1\nq,x,y,2", ZERO "1|q|x|y|1;", .options.answer_base = "1"),
        CASE(HEADER "q,x,y,0", "!a number from 1 to 2", .options.answer_base = "1"),
        CASE(HEADER "q,x,y,1", "!--answer-base 0 or --answer-base 1"),
        CASE(HEADER "q,x,y,1", ONE, .options.answer_base = "0"),
        CASE("{\"question\":\"q\",\"options\":[\"x\",\"y\"],\"answer\":1}", ONE),
    };
    check(cases, COUNT_OF(cases));
}

TEST(the_other_rows_settle_an_answer_with_two_readings) {
    const Case cases[] = {
        CASE(HEADER "q,B,A,A\nq,x,y,B", "0|q|B|A|0;1|q|x|y|1;"),
        CASE(HEADER "q,x,y,y\nq,B,A,A", ONE "1|q|B|A|1;"),
        CASE(HEADER "q,B,A,A\nq,x,y,y", "!line 2: the answer 'A' could be one option's letter"),
        CASE(HEADER "q,B,A,A\nq,x,y,y", "0|q|B|A|1;1|q|x|y|1;", .options.answer_base = "text"),
        CASE(HEADER "q,B,A,A", "!--answer-base letter or --answer-base text"),
        CASE(HEADER "q,B,A,A", "0|q|B|A|0;", .options.answer_base = "letter"),
        CASE(HEADER "q,1,2,1\nq,x,y,0", "0|q|1|2|1;1|q|x|y|0;"),
        CASE(HEADER "q,2,4,2\nq,10,12,12", "0|q|2|4|0;1|q|10|12|1;"),
        CASE(HEADER "q,2,4,2\nq,x,y,1", "!could be one option's number"),
        CASE(HEADER "q,2,4,2", "0|q|2|4|1;", .options.answer_base = "1"),
    };
    check(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_has_several_shapes),
        cmocka_unit_test(a_fault_in_json_names_its_line),
        cmocka_unit_test(delimited_text_reads_as_it_was_meant),
        cmocka_unit_test(a_fault_in_delimited_text_names_its_line_and_cure),
        cmocka_unit_test(an_encoding_is_told_or_asked_for),
        cmocka_unit_test(options_are_a_list_in_any_spelling),
        cmocka_unit_test(answers_are_read_as_people_write_them),
        cmocka_unit_test(the_other_rows_settle_an_answer_with_two_readings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
