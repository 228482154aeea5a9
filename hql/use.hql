USE {{ names | map("ident") | join(".") }}
