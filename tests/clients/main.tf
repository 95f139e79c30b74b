# test_opentofu.py says where the provider comes from.

variable "params" { type = map(string) }
variable "name" { type = string }
variable "columns" { type = list(map(string)) }
variable "schedule" { type = string }

variable "secret" {
  type      = string
  sensitive = true
}

# Without a universe of its own, the provider would show the token to Google.
provider "google" {
  project         = "default"
  universe_domain = "dray.invalid"
}

resource "google_bigquery_dataset" "sales" {
  dataset_id  = "sales"
  location    = "US"
  description = var.name
  labels      = { team = lower(var.name) }
}

resource "google_bigquery_table" "orders" {
  dataset_id          = google_bigquery_dataset.sales.dataset_id
  table_id            = "orders"
  description         = var.name
  schema              = jsonencode(var.columns)
  deletion_protection = false
}

resource "google_bigquery_data_transfer_config" "orders" {
  display_name           = var.name
  data_source_id         = "amazon_s3"
  destination_dataset_id = google_bigquery_dataset.sales.dataset_id
  schedule               = var.schedule
  params                 = merge(var.params, { destination_table_name_template = google_bigquery_table.orders.table_id })

  sensitive_params {
    secret_access_key = var.secret
  }

  email_preferences {
    enable_failure_email = true
  }
}
