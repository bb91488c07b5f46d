// An NVTX tool that writes what it is told to the file `nvtx.txt`.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef void (*Function)(void);

typedef struct {
    size_t size;
    int (*module_table)(int module, Function ***table, unsigned *size);
} Callbacks;

typedef struct {
    uint16_t version, size;
    uint32_t category;
    int32_t colour_type;
    uint32_t colour;
    int32_t payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const char *message;
} Attributes;

static FILE *out;

// A handle is a copy of the text, so plain and registered messages read alike.
static const char *create_domain(const char *name) { return strdup(name); }
static const char *register_string(const char *domain, const char *text) { return strdup(text); }

static void say(const char *verb, const char *domain, const Attributes *attributes) {
    int type = attributes->message_type;
    int valid = attributes->version == 3 && attributes->size == sizeof *attributes && (type == 1 || type == 3);
    fprintf(out, "%s %s %s\n", domain, verb, valid ? attributes->message : "INVALID");
}

static void mark(const char *domain, const Attributes *attributes) { say("mark", domain, attributes); }
static int push(const char *domain, const Attributes *attributes) { return say("push", domain, attributes), 0; }
static int pop(const char *domain) { return fprintf(out, "%s pop\n", domain), 0; }

int InitializeInjectionNvtx2(const void *(*export_table)(uint32_t)) {
    const Callbacks *callbacks = export_table(1);
    Function **table;
    unsigned size;
    if (!callbacks->module_table(5, &table, &size) || size != 16 || table[0] || table[size]) return 0;
    *table[1] = (Function)mark;
    *table[4] = (Function)push;
    *table[5] = (Function)pop;
    *table[10] = (Function)register_string;
    *table[12] = (Function)create_domain;
    out = fopen("nvtx.txt", "w");
    return out != NULL;
}
