"""One module for each LMS. `registry` loads every module here, so nothing else lists them."""
