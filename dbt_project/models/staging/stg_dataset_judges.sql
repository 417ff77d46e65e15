{{ config(materialized="plain_table") }}

select * from {{ source("lake", "all_dataset_judges") }}
