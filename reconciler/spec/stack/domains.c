#include "spec/stack/domains.h"

#include "spec/fields/forms.h"

const struct type type_domains = { &form_set };
