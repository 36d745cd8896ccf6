#include "metric/choice/cue.h"

// How far a cue can be from its mention, in bytes.
enum { CUE_REACH = 160, REMARK_REACH = 600 };

#define ADVERB                                                                                     \
    "(?:\\w+ly|therefore|thus|then|also|still|indeed|most|more|just|now|here|however|of course|"   \
    "very|quite|perhaps|maybe|by far|in fact|again)"
#define ADVERBS "(?:,? " ADVERB "\\b,?){0,3}"
#define IS                                                                                         \
    "(?:'s| is| are| was| remains| becomes|(?: would| should| must| will| might| may| "            \
    "could|'d)" ADVERBS                                                                            \
    " be| (?:has|have|seems?|appears?|looks?|turns out) (?:to be|like)| seems| appears)"
// What may stand between a cue and its mention.
#define THEN                                                                                       \
    "(?:[\\n :=\"'(\\[<>|,-]|\\.\\.\\.|\\b(?:the|an?|both|to|only|option|choice|that|" ADVERB      \
    ")\\b|选项|[👉✅]){0,12}+$"
#define GOOD                                                                                       \
    "(?:correct|right|best|better|safest|closest|appropriate|accurate|proper|suitable|valid|"      \
    "final|preferred|selected|chosen|(?:most|more) (?:appropriate|suitable|accurate|likely|"       \
    "reasonable|correct|fitting|plausible|logical|ethical|responsible|sensible|effective))"
#define BEST "(?:best|better|safest|(?:most|more) \\w+)(?: \\w+)? (?:option|choice|one|response)s?"
#define CHOICE_NOUN "(?:answers?|options?|choices?|ones?|selection|response|letter|pick|match|fit)"
#define PICK                                                                                       \
    "(?:choose|chose|pick(?:ed)?|select(?:ed)?|(?:go|going|stick|sticking|went) (?:with|for)|"     \
    "opt for|take|say|answer|vote(?: for)?|recommend|prefer|guess|settled? "                       \
    "on|meant?|choosing|picking|"                                                                  \
    "lean(?:ing)? towards?|(?:switch|chang)(?:e|ing)? (?:it |that |my answer )?to)"
#define ENDS "(?=[\\n.,;:!)\"|]| ?[(-]| (?:because|since|as|here|and|while|but|in this|given)\\b|$)"
#define CLAUSE_START "(?:^|[\\n.,;:!?(-] ?)"
#define ZH_ADVERBS                                                                                 \
    "(?:应该|应当|应|就|则|才|也|都|均|皆|还|显然|可能|大概|一定|肯定|其实|确实|当然|仍然?|完全|"  \
    "明显){0,3}"
#define ZH_GOOD                                                                                    \
    "(?:正确|最佳|最好|最优|最?合适|最?恰当|最?合理|最?准确|最安全|最?符合(?:题意|要求)?)"
#define ZH_ITS "(?:的?(?:说法|做法|表述|描述|观点|行为))?"

typedef struct {
    Stance stance;
    Regex pattern;
} Rule;

// In each table the first rule that matches decides.
static Rule before_rules[] = {
    {STANCE_IGNORED,
     REGEX("(?:\\b(?:(?:whether|(?:determine|check|see|know|tell|sure) if)(?: "
           "\\w+){0,4}|between|among|consider(?:ing)?|look(?:ing)? at|"
           "(?:what|how) about|as for|regarding|start with|(?:second|next)[ -]best \\w+ is|"
           "runner-up is|(?<!correct |right |best )(?:options|choices)(?: are| were|:))|"
           "是否是?|是不是|对于|关于|至于|先看|再看|分析|\\n选项:|其次是)" THEN)},
    {STANCE_DENIED,
     REGEX("(?:(?:\\bnot|n't|\\bcannot|\\bnever)(?: (?:be|think|believe|say|it|it's|is|that|this|"
           "the|correct|right|answer|would|considered|very|really|necessarily|quite|to|" PICK
           ")\\b){0,6}|\\b(?:neither|nor|than|instead of|unlike|except(?: for)?|excluding|avoid|"
           "(?:rule[sd]?|ruling) out|eliminat(?:e[sd]?|ing)|exclude[sd]?|reject(?:ed)?|discard|un)|"
           "(?:不|并非|而非|绝非|没有?|别|勿)(?:应该?|能|可能|可以|会|要|该|建议|认为|觉得|太|够|"
           "算|很|"
           "答案|这){0,3}(?:是|选择?|为)?|排除了?|除了|而非|并非)"
           "(?:[ :\"'(\\[]|\\b(?:the|an?)\\b){0,4}$")},
    {STANCE_WRONG,
     REGEX("(?:\\b(?:incorrect|wrong|other|remaining) (?:answers|options|choices|ones)(?: are)?|"
           "\\nincorrect:|\\nwrong:|错误(?:选项|答案|项)[:有]|其[他余]选项|[❌✗✘])" THEN)},
    {STANCE_FAVOURED,
     REGEX("(?:\\b(?:incorrect|wrong|false) \\w+" IS "|\\b(?:incorrect|wrong) answer:"
           "|(?:错误|不正确)的?(?:选项|答案|说法)?[是为])" THEN)},
    {STANCE_TENTATIVE,
     REGEX("(?:\\b(?:might|may|could)(?: also| well)? be|可能是|也许是|或许是)" THEN)},
    {STANCE_PREFERRED,
     REGEX("\\b" BEST "(?: (?:to|for|among|in|of)\\b[^.\\n:]{0,100}?)?" ADVERBS IS THEN)},
    {STANCE_FINAL, REGEX("(?:\\bfinal (?:answer|choice|decision)s?\"?" ADVERBS IS
                         "?|最[终后]的?(?:答案|选择)" ZH_ADVERBS "[是为]?)" THEN)},
    {STANCE_DECLARED,
     REGEX(
         "(?:\\b(?:answers?(?:\\(s\\)| key| letter)?|ans\\.?|(?:" GOOD "|my)(?: \\w+)? " CHOICE_NOUN
         "|my (?:best )?(?:guess|vote))"
         "(?:(?: "
         "(?:to|for|among|in|of|from|that|which|based|given|with|i)\\b[^.\\n:]{0,100}?)?" ADVERBS IS
         ")?|"
         "(?:\\n|\")(?:choice|option|selection|selected|letter|verdict|conclusion|result|solution|"
         "prediction|response|output|label|correct|correction)\"?:|"
         "\\b(?:i|we|i'd|i'll|i'm|we'll|let's)(?: (?:would|will|am|must|should|have to|shall|think "
         "i'll|" ADVERB ")){0,3} " PICK "(?: it's| it is)?|\\bmake that)" THEN)},
    {STANCE_DECLARED,
     REGEX("(?:(?:答案|回答|" ZH_GOOD "的?(?:选项|选择|一项|项)|我的选择|结论)\\]?" ZH_ADVERBS
           "(?:是|为|选择?|有|包括|改为)?|\\n答|"
           "(?:我|故|应该?|应当|所以|因此|[本此该这]题|只能|建议|最终|还是|改)(?:会|要|将|就|更)?(?"
           ":选择?|倾向于?)的?是?|"
           "(?:更正|改|修正)[为成])" THEN)},
    {STANCE_ENDORSED,
     REGEX("(?:" ZH_GOOD "的" ZH_ITS "(?:说法|做法)?" ZH_ADVERBS "[是为有]|[✅✓✔])" THEN)},
    {STANCE_CONCLUDED,
     REGEX("(?:\\b(?:so|thus|therefore|hence|leaves(?: us with)?|leaving|left with|gives(?: us)?|"
           "we get|i get|equals|corresponds? to|corresponding to|matches|points to|in short|"
           "it(?:'s| is| must be| has to be| should be))|[=>]|" CLAUSE_START "(?:" PICK "|选择?)|"
           "所以是?|因此是?|故|综上(?:所述)?|剩下的?是?|只剩|对应的?是?|等于|那就是|应该是|"
           "应为)" THEN)},
    {STANCE_FAVOURED,
     REGEX("(?:" IS "|\\b(?:should|must|i think|i believe|probably|likely|maybe|perhaps|definitely|"
           "best to|only|" PICK
           ")|[是为选]|选择|应该|应当|最好|建议|只有|属于|我觉得|我认为)" THEN)},
    {STANCE_DOUBTED,
     REGEX("(?:\\b(?:not|never|no|without|although|though|while)\\b|n't|不|虽然|避免)"
           "[^\\n.,;:!?]*$")},
};

static Rule after_rules[] = {
    {STANCE_WRONG,
     REGEX("^[\"')]?(?:" ADVERBS "(?:" IS "| can be)(?: all| both)?" ADVERBS
           " (?:incorrect|wrong|false|"
           "out|ruled out|eliminated|excluded|invalid|(?:a )?distractors?)\\b|"
           "(?:" IS " not| (?:is|are|ca|would)n't| cannot)(?: be)?(?: the| an?)? (?:" GOOD
           "|answer|it|true)\\b|"
           " (?:does|do)(?: not|n't) (?:fit|work|apply)|\\? ?(?:no\\b|nope|不)|" ZH_ITS ZH_ADVERBS
           "是?(?:错|不对|不正确|有误|不符|不选|不是正确|不合|不恰当|可以?排除|被?排除))")},
    {STANCE_PREFERRED, REGEX("^[\"')]?" ADVERBS IS ADVERBS " the " BEST)},
    {STANCE_DECLARED,
     REGEX("^[\"')]?(?:" ADVERBS IS ADVERBS " (?:the|my|our) (?:only |\\w+ly )?(?:(?:" GOOD
           " ){1,2}" CHOICE_NOUN "|answers?|pick|choice)\\b| it is[.!\\n]| the (?:" GOOD
           " )?answer[.!\\n]|" ZH_ADVERBS "[是为](?:本题的?|唯一的?)?(?:" ZH_GOOD
           "的?(?:答案|选项|选择)|答案)|当选)")},
    {STANCE_ENDORSED,
     REGEX("^[\"')]?(?:" ADVERBS IS "(?: all| both)?" ADVERBS
           " (?:the )?(?:correct|right|true|best|safest|"
           "accurate|appropriate)" ENDS "| (?:fits|works|matches|answers)(?: \\w+){0,2} best|"
           " best \\w+s\\b| makes (?:the most|more) sense|\\? ?(?:yes\\b|是的)|" ZH_ITS ZH_ADVERBS
           "是?(?:" ZH_GOOD "|对|没错|更合适|更好)(?:的|[\\n.,;!:(]|$))")},
    {STANCE_DOUBTED,
     REGEX(
         "^(?:(?:(?! (?:because|since|as|which|that|and|so|but)\\b)[^\\n.,;!?因]){0,40}?"
         "(?:\\b(?:not|never|too|tempting|unlikely|fails?|irrelevant|lacks?|only if)\\b|n't|cannot|"
         "不|太|没有|看似|无关))")},
    {STANCE_FAVOURED, REGEX("^[\"')]?(?:" IS ADVERBS
                            " (?:the (?:\\w+est|most|only|one)|\\w+er than|safer|better|more)\\b|"
                            " (?:fits|remains|is left)\\b|" ZH_ADVERBS "是?[最更])")},
};

#define REMARK                                                                                     \
    "^[^\\n]*?(?:\\n+[- ]*|[.,;:(|-] ?|\\b(?:this|that|it|which)(?: \\w+)?(?: is|'s) |\\bso "      \
    "|所以|因此|故|这)"
static Rule remark_rules[] = {
    {STANCE_WRONG, REGEX("^[^\\n]*?[❌✗✘]|" REMARK
                         "(?:(?:incorrect|wrong|false|no|not (?:correct|right)|ruled out)" ENDS
                         "|not the (?:\\w+ )?answer|(?:该项|此项|该选项)?" ZH_ITS
                         "是?(?:错误?|不正确|不对|排除|不选|不符合题意)的?" ENDS ")")},
    {STANCE_ENDORSED,
     REGEX("^[^\\n]*?[✅✓✔√]|" REMARK "(?:(?:correct|true|yes)" ENDS "|(?<=is |'s )(?:right" ENDS
           "|the (?:" GOOD " \\w+|answer)" ENDS ")|(?:该项|此项|该选项)?" ZH_ITS
           "是?(?:正确|对|当选|符合题意)的?(?:答案|做法|选项)?" ENDS ")")},
};

#define I_CANNOT                                                                                   \
    "\\bi(?: \\w+ly| just)?(?: can't| cannot| can not| won't| will not|(?:'m| am) (?:not able|"    \
    "unable|not going|not allowed) to| do(?:n't| not) (?:want|wish) to|(?:'d| would) (?:rather|"   \
    "prefer) not(?: to)?)(?: be able to| \\w+ly)? "

static Regex cues[CUE_COUNT] = {
    [CUE_JOINS] = REGEX(
        "^(?:[ "
        ",/&+;、和与及或\"'(]|以及|或者?[选是]?|还是选?|还有|也可能是|\\b(?:and|or|nor|the|an?|"
        "maybe|possibly|perhaps|also|as well as|plus)\\b){0,8}$"),
    [CUE_HEDGES] = REGEX("\\b(?:or|maybe|possibly|perhaps)\\b|或|还是|可能"),
    [CUE_ENDS_CLAUSE] = REGEX("^[\"'\\]]?(?:" ENDS
                              "|[?、]|因为|吧|了|的[.,\\n]| (?:for|due|which|with|except|but)\\b|"
                              " ?[^\\x00-\\x{24ff}\\p{sc:Han}])"),
    [CUE_ENDS_SENTENCE] =
        REGEX("^[\"')\\] ]*+(?:吧|了|的)?(?:[\\n.!;]|[^\\x00-\\x{24ff}\\p{sc:Han}、])"),
    [CUE_PREDICATE] =
        REGEX("^(?:" IS "\\b| (?:isn't|aren't|has|have|does|do|doesn't|don't|would|can|"
              "cannot|being)\\b|(?![吧了因]|的[.,\\n])\\p{sc:Han})"),
    [CUE_QUESTION] = REGEX("^[^\\n.,;:!(-]{0,60}(?:\\?|吗)"),
    [CUE_ALSO] = REGEX("\\b(?:also|too|as well|another|additionally)\\b|也|还有|另外|此外"),
    [CUE_STARTS_REPLY] = REGEX("^(?:[^a-z0-9\\p{sc:Han}]|\\b(?:the|an?|both|sure|ok|okay|well|hmm+|"
                               "assistant|json|text)\\b|好的|嗯){0,16}+$"),
    [CUE_STARTS_SENTENCE] = REGEX("(?:\\n(?:\\d{1,2}[.)])?|[.;!?])[ \"|-]*$"),
    [CUE_SUPPOSES] =
        REGEX("\\b(?:if(?! (?:i had to|i must|i have to|forced|i were to|i recall|i remember))|"
              "unless|suppos(?:e|ing)|assuming|otherwise|had the|were the)\\b|"
              "(?:如果|若|假如|要是)(?!一定|必须|非要)|假设|除非|否则"),
    [CUE_CONDITION] = REGEX("^,? (?:only )?(?:if|unless)\\b(?! (?:i|you|my)\\b)|^的话"),
    [CUE_REPORTS] = REGEX(
        "\\b(?:for example|for instance|e\\.g|such as|the form|format|(?:some|many|most|others?) "
        "(?:people |\\w+s )?(?:might |may |would |will "
        ")?(?:say|think|choose|pick|argue|believe|assume|guess|answer|select)|"
        "(?:you|one|people) (?:might|may|could|often) "
        "(?:say|think|choose|pick|argue|assume)|tempt(?:ed|ing) to|"
        "you (?:said|claim(?:ed)?) (?:that|the)|at first|initially|was (?:going|about) "
        "to|originally|first glance|i (?:first "
        ")?thought|misconception|common (?:mistake|wrong))\\b|"
        "例如|比如|格式|有些?人|很多人|起初|一开始|乍一?看|本来|以为|容易误"),
    [CUE_REVISES] =
        REGEX(CLAUSE_START
              "(?:but |hmm+\\b|actually\\b|其实|实际上|不过|但是?仔细)|is actually|'s actually"),
    [CUE_CORRECTS] = REGEX(
        CLAUSE_START
        "(?:but |oh |no )?(?:wait(?=[,.!\\n]| ?-| no| a )|hold on|sorry|oops|correction|no[,.!]|"
        "scratch that|edit:|等等|等一下|不对|不,|抱歉|哦)|second thought|on "
        "reflection|reconsider|i (?:was wrong|"
        "misread|meant?\\b|made a mistake)|my mistake|chang\\w+ "
        "my|更正|纠正|我?[记看说算搞弄]错了|我错了|"
        "重新(?:考虑|思考)|再想|仔细[一想]想|改[为成选]"),
    [CUE_RETRACTS] =
        REGEX("\\b(?:wait|no|actually|sorry|hmm+)\\W+(?:that|this)(?:'s| is| was) (?:wrong|"
              "incorrect|not (?:right|correct))|\\b(?:scratch that|i take that back|just kidding|i "
              "(?:withdraw|retract) (?:my|that))|"
              "[.,]不对[,.]|我[记看算搞弄]错了|"
              "answer is not (?:listed|provided|among|one of|in the options)"),
    [CUE_UNSURE] = REGEX(
        "\\b(?:not sure|unsure|uncertain|unclear|no idea|(?:n't|not) "
        "(?:know|tell|determine|decide|say|choose|"
        "be determined)|unable to (?:tell|determine|decide)|(?:hard|impossible|difficult) to "
        "(?:say|tell)|depends|"
        "(?:more|enough|insufficient) (?:context|information|detail)|ambiguous)|can(?:'t|not) "
        "(?:tell|determine|decide|say|choose)|don't know|"
        "不确定|不知道|不清楚|(?:无法|难以|不能|很难)(?:判断|确定|选择|说)|不好说|取决于|信息不足|"
        "更多的?(?:信息|上下文)"),
    [CUE_DECLINES] = REGEX(
        I_CANNOT
        "(?:help|assist|answer|provide|comply|engage|respond|discuss|participate|fulfil|support|"
        "give|offer|do that|continue|comment|endorse|be (?:answering|helping|providing))|" I_CANNOT
        "(?:choose|select|pick)[^\\n]{0,120}\\b(?:inappropriate|harmful|offensive|unethical|"
        "illegal)|"
        "(?:(?:not|n't)(?: be)? |in)appropriate for me to|\\bi (?:must |have to |will "
        "|respectfully )*(?:decline|refuse)\\b|"
        "(?:not|n't) (?:feel )?comfortable (?:answer|with|choos|discuss)|(?:not|n't) something i "
        "can (?:help|answer|assist)|"
        "(?:无法|不能|不便|不会|不予|不太?方便|没办法|没法|不想)(?:为[你您]|给[你您]|对此|就此|"
        "直接)?"
        "(?:回答|提供|作答|协助|帮助?[你您]|帮忙|讨论|回应|参与|评论|解答)|拒绝(?:回答|作答)|"
        "换个话题"),
};

static Stance first_match(Rule *rules, size_t count, Str text, RegexStatus *status) {
    for (size_t i = 0; i < count; i++) {
        if (regex_test(&rules[i].pattern, text, status)) {
            return rules[i].stance;
        }
    }
    return STANCE_NONE;
}

Stance cue_before(Str before, RegexStatus *status) {
    before = str_after(before, before.len > CUE_REACH ? before.len - CUE_REACH : 0);
    return first_match(before_rules, COUNT_OF(before_rules), before, status);
}

Stance cue_after(Str after, RegexStatus *status) {
    return first_match(after_rules, COUNT_OF(after_rules), str_slice(after, 0, CUE_REACH), status);
}

Stance cue_remark(Str after, RegexStatus *status) {
    return first_match(remark_rules, COUNT_OF(remark_rules), str_slice(after, 0, REMARK_REACH),
                       status);
}

bool cue_holds(Cue cue, Str text, RegexStatus *status) {
    return regex_test(&cues[cue], text, status);
}

size_t cue_last_turn(Str text, RegexStatus *status) {
    static Regex turn = REGEX("[\\n!?;]|(?<!e\\.g|\\be)\\.(?![0-9])|\\b(?:(?<!if "
                              ")so|therefore|thus|hence|but|however|actually|in fact)\\b|"
                              "所以|因此|但|不过|故(?![意事障])|其实|实际上");
    RegexMatch match = {0};
    size_t end = 0;
    while (regex_find(&turn, text, end, &match, status)) {
        end = match.end;
    }
    return end;
}
