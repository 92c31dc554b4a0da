#include "storage/formats/file_listing.h"
