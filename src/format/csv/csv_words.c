#include "format/csv/csv_words.h"

#include "data/name.h"

/* Longer text is none of these words. */
#define MAX_PHRASE_SIZE 64

/* Each list has a space on both sides of every word, and its words are as name_key gives them. */

static const char COLUMN_WORDS[] =
    " id ids key keys uid uuid guid sku code codes ref reference no nr num number index idx name names firstname"
    " lastname surname fullname username nickname title label labels description desc descr details summary subject"
    " comment comments note notes remark remarks text message body content value values val data type kind category"
    " class group tag tags status state stage level tier segment priority severity date time day month year week"
    " quarter period timestamp ts datetime created updated modified amount amt price cost total sum qty quantity"
    " count rate score rank size weight height width length age gender sex currency unit units balance email phone"
    " address street city town county district province region country zip postcode location place site latitude"
    " longitude lat lon url link path file filename host domain source target origin destination account contact"
    " company organization organisation department dept team role job product item items article brand model version"
    " order invoice event action method reason result language colour color word term question answer col column"
    " field attribute property parameter variable metric symbol ticker species station store shop channel campaign"
    " project task person breed genus cuisine ingredient flavour flavor taste variety material shape style pattern"
    " finish genre position league course degree occupation profession industry sector division branch area zone"
    " continent capital nationality port route direction make platform environment permission feature option setting"
    " relation relationship sender recipient assignee reporter diagnosis treatment gene topic theme keyword synonym"
    " alias abbreviation definition meaning translation phrase sentence greeting prompt response outcome purpose"
    " usage condition format mode prefix suffix hobby skill vorname nachname datum betrag preis menge anzahl nummer"
    " stadt ort land strasse straße plz kunde artikel bezeichnung beschreibung kategorie typ wert farbe nom prénom"
    " prenom ville pays adresse montant prix quantité numéro libellé catégorie produit valeur nombre apellido"
    " apellidos fecha ciudad país pais dirección importe precio cantidad código codigo descripción cliente producto"
    " tipo estado valor categoría nome sobrenome cidade endereço preço quantidade descrição produto cognome città"
    " indirizzo prezzo codice descrizione naam stad plaats adres bedrag prijs aantal omschrijving namn navn nimi"
    " nazwa imię nazwisko miasto kraj kwota cena název jméno město ad adı şehir tarih env foo"
    " имя фамилия название наименование город страна адрес дата сумма цена количество код номер тип статус"
    " 名前 氏名 名称 住所 日付 金額 番号 商品名 姓名 城市 地址 日期 金额 编号 类型 이름 주소 날짜 금액 번호 ";

/* More of them, which are as often the values of a column, such as one of roles. */
static const char THING_WORDS[] =
    " mail mobile user customer client member employee manager owner author vendor supplier student animal fruit"
    " vegetable plant food dish sound artist album song track book film movie director actor publisher player sport"
    " teacher school university major office building room airport airline carrier vehicle manufacturer device"
    " browser app application service server tool input output parent child spouse buyer seller partner patient"
    " doctor drug sample plan login password website ";

/* Those that are also parts of proper names, such as Mexico City and Max Price. */
static const char PROPER_WORDS[] =
    " city town county district province region street place station store shop land stadt strasse straße ville"
    " ciudad cidade città state key price day weight ";

static const char UNIT_WORDS[] =
    " m km cm mm µm μm um nm mi ft in yd ha m2 m3 km2 cm2 cm3 l ml dl gal g kg mg µg μg ug t lb lbs oz s sec ms µs μs"
    " us ns min h hr hrs d yr k c f degc degf degk deg degrees degree celsius fahrenheit kelvin rad pa hpa kpa mpa bar"
    " mbar dbar psi atm mmhg psu ppm ppb ppt pct percent v mv kv a ma w kw mw wh kwh mwh j kj kcal n kn hz khz mhz db"
    " rpm bpm mph kph kmh knots kt mol mmol µmol μmol umol ntu ohm lux kb mb gb bytes usd eur gbp chf jpy pcs count"
    " counts utc meters metres meter metre seconds minutes hours days years volts unitless units int integer int64"
    " bigint float float64 double decimal numeric number string varchar text date datetime timestamp bool boolean ";

static const char TOTAL_WORDS[] =
    " total totals totale totali totales totaux totaal totalt totalen totais sum sums summe summen summa suma somme"
    " somma soma som gesamt gesamtsumme gesamtergebnis gesamtbetrag insgesamt endsumme ergebnis subtotal zwischensumme"
    " eindtotaal totalsumma ialt i_alt yhteensä razem ogółem łącznie celkem součet spolu összesen ukupno skupaj toplam"
    " jumlah tổng σύνολο итого итог всего сумма разом всього усього общо المجموع الإجمالي مجموع סה_כ"
    " סך_הכל कुल รวม 合計 総計 小計 計 合计 总计 總計 小计 总和 합계 총계 소계 ";

/* What may stand beside one of those in the label of a total and nothing else. */
static const char TOTAL_QUALIFIERS[] =
    " grand sub overall all net final general général generale geral gran complessivo"
    " genel общий cộng końcowa celkový sous ";

static const char END_WORDS[] =
    " trl trlr tlr trailer ftr footer eof end_of_file end_of_report closing_balance ending_balance"
    " end_balance final_balance balance_carried_forward endsaldo schlusssaldo saldo_final solde_final average mean"
    " durchschnitt mittelwert moyenne promedio ";

/* These are the label of a total only if the numbers bear that out. */
static const char WHOLE_WORDS[] = " all overall alle tous todos ";

static const char NOTE_WORDS[] = " source sources note notes footnote footnotes copyright generated exported printed"
                                 " disclaimer confidential quelle hinweis anmerkung fuente nota notas fonte bron källa"
                                 " źródło источник примечание 注 出典 資料 ";

static bool is_listed(const char *list, Text word) {
    char needle[2 * MAX_PHRASE_SIZE + 3] = " ";
    if (!word.size || word.size + 3 > sizeof needle)
        return false;
    memcpy(needle + 1, word.data, word.size);
    needle[word.size + 1] = ' ';
    return strstr(list, needle) != NULL;
}

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

/* The key of the text, with an underscore between the words of camelCase and none at its ends. */
static Text phrase_of(Text text, bool splits_humps, Buffer *key) {
    char spaced[2 * MAX_PHRASE_SIZE];
    size_t size = 0;
    for (size_t i = 0; i < text.size && text.size <= MAX_PHRASE_SIZE; i++) {
        if (splits_humps && i && is_upper(text.data[i]) && text.data[i - 1] >= 'a')
            spaced[size++] = ' ';
        spaced[size++] = text.data[i];
    }
    name_key((Text){spaced, size}, key);
    Text phrase = buffer_text(key);
    while (text_starts_with(phrase, "_"))
        phrase = text_after(phrase, 1);
    while (text_ends_with(phrase, "_"))
        phrase.size--;
    return phrase;
}

static Text take_word(Text *phrase) {
    const char *end = memchr(phrase->data, '_', phrase->size);
    Text word = end ? text_between(phrase->data, end) : *phrase;
    *phrase = text_after(*phrase, word.size + (end != NULL));
    return word;
}

static Text without_number(Text word) {
    while (word.size && is_digit(word.data[word.size - 1]))
        word.size--;
    return word;
}

bool word_is_missing_value(Text text) {
    static const char *const SPELLINGS[] = {"na",  "n/a", "n.a.", "#n/a", "nan", "null",    "none",   "nil",
                                            "\\n", "-",   "--",   "?",    ".",   "unknown", "missing"};
    for (size_t i = 0; i < COUNT_OF(SPELLINGS) && text.size && text.size <= 7; i++)
        if ((text.data[0] | 0x20) == (SPELLINGS[i][0] | 0x20) && text_is_word(text, SPELLINGS[i]))
            return true;
    return false;
}

bool word_is_column_name(Text text) {
    Buffer key = {0};
    size_t words = 0, listed = 0, proper = 0;
    for (Text phrase = phrase_of(text, true, &key); phrase.size; words++) {
        Text word = without_number(take_word(&phrase));
        listed += is_listed(COLUMN_WORDS, word) || is_listed(THING_WORDS, word);
        proper += is_listed(PROPER_WORDS, word);
    }
    buffer_free(&key);
    bool may_be_proper = listed == proper && listed < words && memchr(text.data, ' ', text.size);
    return listed && !may_be_proper && words <= 4 && !text_is_word(text, "no");
}

bool word_is_often_a_value(Text text) {
    Buffer key = {0};
    bool is_value = is_listed(THING_WORDS, phrase_of(text, false, &key));
    buffer_free(&key);
    return is_value;
}

static bool is_enclosed(Text text, const char *opening, const char *closing) {
    return text_starts_with(text, opening) && text_ends_with(text, closing);
}

bool word_is_unit(Text text) {
    if (is_enclosed(text, "(", ")") || is_enclosed(text, "[", "]") || text_starts_with(text, "---") ||
        text_starts_with(text, "°") || text_starts_with(text, "%") || text_is_word(text, "$") ||
        text_is_word(text, "€"))
        return true;
    Buffer key = {0};
    Text phrase = phrase_of(text, false, &key);
    bool is_unit = phrase.size && !is_digit(phrase.data[0]);
    while (is_unit && phrase.size) {
        Text word = take_word(&phrase);
        is_unit = is_listed(UNIT_WORDS, word) || !without_number(word).size;
    }
    buffer_free(&key);
    return is_unit;
}

static TotalLabel label_of_phrase(Text phrase) {
    if (is_listed(END_WORDS, phrase))
        return LABEL_END;
    if (is_listed(TOTAL_WORDS, phrase))
        return LABEL_TOTAL;
    if (is_listed(WHOLE_WORDS, phrase))
        return LABEL_PARTIAL;
    size_t totals = 0, others = 0;
    while (phrase.size) {
        Text word = take_word(&phrase);
        if (is_listed(TOTAL_WORDS, word))
            totals++;
        else
            others += !is_listed(TOTAL_QUALIFIERS, word);
    }
    return !totals ? LABEL_NONE : others ? LABEL_PARTIAL : LABEL_TOTAL;
}

TotalLabel word_total_label(Text text) {
    Buffer key = {0};
    TotalLabel label = label_of_phrase(phrase_of(text, true, &key));
    buffer_free(&key);
    return label;
}

bool word_counts_rows(Text text) {
    static const char *const ENDINGS[] = {
        " rows)", " row)", " rows affected)", " row affected)", " row(s) affected)", " rows selected."};
    for (size_t i = 0; i < COUNT_OF(ENDINGS) && text.size > 1 && is_digit(text.data[text.data[0] == '(']); i++)
        if (text_ends_with(text, ENDINGS[i]))
            return true;
    return false;
}

bool word_begins_note(Text text) {
    if (text_starts_with(text, "*") || text_starts_with(text, "©") || text_starts_with(text, "# "))
        return true;
    Buffer key = {0};
    Text phrase = phrase_of(text_truncate(text, MAX_PHRASE_SIZE), false, &key);
    bool is_note = is_listed(NOTE_WORDS, take_word(&phrase)) && phrase.size;
    buffer_free(&key);
    return is_note;
}
